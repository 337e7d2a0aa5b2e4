"""The tables of `hpo-bayesmark`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from vmlbench.analysis.board import Board
from vmlbench.analysis.chance import Chance
from vmlbench.analysis.paired import MIN_PAIRS
from vmlbench.hpo.problem import BEST_ERROR
from vmlbench.reporting.cells import number, percent, score_cell, with_best
from vmlbench.reporting.table import DASH, Cell, Reading, Section, Table
from vmlbench_suites.bayesmark.arms import LLM_TUNER, RANDOM, TUNER
from vmlbench_suites.bayesmark.published import SOURCE
from vmlbench_suites.bayesmark.regret import Measure
from vmlbench_suites.bayesmark.searches import LLAMBO, LOGGED, Searches, searches_on
from vmlbench_suites.bayesmark.tasks import BUDGETS, TASKS

MEASURES = {
    f"{'Held out' if held_out else 'Regret'}, {trials} trials": Measure(trials, held_out)
    for held_out in (False, True)
    for trials in BUDGETS
}
TIE = 1e-9
REGRET_NOTE = (
    "Regret is (error − best) / (worst − best), at most 1, with bounds that a separate reference "
    "search fixed for each task. Held out: the chosen configuration's error on rows that no search "
    "saw, less that of the reference's choice, on the same scale. Trials include the first five."
)
PUBLISHED_NOTE = (
    f"Published: {SOURCE}. scikit-learn's AdaBoost has changed since, so they leave out its tasks."
)


def headline(board: Board) -> Iterator[Table]:
    rows = searches_on(board)
    if any(row.runs(TASKS) for row in rows):
        yield _beside_llambo(rows)


def tables(board: Board) -> Iterator[Table]:
    rows = searches_on(board)
    yield _beside_llambo(rows)
    ours = [row for row in rows if row.searcher != LLAMBO]
    yield _means(f"Mean regret on all {len(TASKS)} tasks", "regret-all", ours, [*TASKS])
    if (differences := _differences(rows)).rows:
        yield differences
    for trials in BUDGETS:
        yield _by_task(rows, trials)


def _beside_llambo(rows: Sequence[Searches]) -> Table:
    title = f"Mean regret on {len(LOGGED)} Bayesmark tasks, beside LLAMBO"
    table = _means(title, "regret", rows, LOGGED)
    return replace(table, notes=[REGRET_NOTE, *table.notes, PUBLISHED_NOTE])


def _means(title: str, name: str, rows: Sequence[Searches], tasks: Sequence[str]) -> Table:
    cells = [
        [
            Cell(row.searcher, row.variant),
            *(_mean(row, tasks, *column) for column in MEASURES.items()),
            _calls(row, tasks),
        ]
        for row in rows
    ]
    columns = ["Searcher", *(f"{column} ↓" for column in MEASURES), "Calls a search"]
    note = "Bold: the lowest of those with all their runs. Compare others by paired differences."
    return Table(title, columns, with_best([Section(cells)]), [note], name=name)


def _mean(row: Searches, tasks: Sequence[str], quantity: str, measure: Measure) -> Cell:
    if (mean := row.mean(tasks, measure)) is None:
        return Cell(DASH)
    runs, lack = row.runs(tasks), row.shortfall(tasks)
    regrets = (row.courses[run.manifest.task][run.manifest.seed].regret(measure) for run in runs)
    readings = [
        Reading(run.id, quantity, f"{regret:.3f}", value=round(regret, 3))
        for run, regret in zip(runs, regrets, strict=True)
    ]
    ids, standing = tuple(run.id for run in runs), None if lack else ("", mean)
    return Cell(f"{mean:.3f}", lack, runs=ids, readings=tuple(readings), standing=standing)


def _calls(row: Searches, tasks: Sequence[str]) -> Cell:
    if not (runs := row.runs(tasks)):
        return Cell(DASH)
    calls = fmean(sum(each.calls for each in run.result.spending.values()) for run in runs)
    lost = fmean(run.result.metrics.get("unanswered") or 0 for run in runs)
    return Cell(f"{round(calls, 1):g}", f"{percent(lost)} unanswered" if lost else "")


def _differences(rows: Sequence[Searches]) -> Table:
    sections = []
    for yardstick in (
        row for name in (LLAMBO, RANDOM, TUNER) for row in rows if row.searcher == name
    ):
        tasks = LOGGED if yardstick.searcher == LLAMBO else [*TASKS]
        lines = [
            [
                Cell(row.searcher, "\n".join(filter(None, [row.variant, row.shortfall(tasks)]))),
                *(_difference(row.less(yardstick, measure)) for measure in MEASURES.values()),
            ]
            for row in rows
            if row.searcher not in (yardstick.searcher, LLAMBO)
            and (yardstick.searcher != TUNER or row.searcher == LLM_TUNER)
        ]
        if lines := [line for line in lines if any(cell.text != DASH for cell in line[1:])]:
            title = ", ".join(filter(None, [yardstick.label, yardstick.shortfall(tasks)]))
            sections.append(Section(lines, f"Less {title}"))
    notes = [
        "The mean over tasks of the difference in regret, at the seeds that both have. Below 0, "
        "the row is better. Beneath: a 95% t interval over tasks, and the tasks won–tied–lost.",
        "The intervals are not corrected for their number, and five tasks share each data set.",
    ]
    return Table("Paired differences", ["Searcher", *MEASURES], sections, notes, name="differences")


def _difference(differences: Sequence[float]) -> Cell:
    if not differences:
        return Cell(DASH)
    mean = fmean(differences)
    won, lost = sum(each < -TIE for each in differences), sum(each > TIE for each in differences)
    lines = [f"{won}–{len(differences) - won - lost}–{lost}"]
    if len(differences) >= MIN_PAIRS:
        reach = Chance.of(differences, [], 0).reach()
        lines.insert(0, f"{mean - reach:+.3f} to {mean + reach:+.3f}")
    return Cell(f"{mean:+.3f}", "\n".join(lines))


def _by_task(rows: Sequence[Searches], trials: int) -> Table:
    def is_too_short(row: Searches) -> bool:
        return bool(row.runs(TASKS)) and row.mean(TASKS, Measure(trials)) is None

    shown = [row for row in rows if not is_too_short(row)]
    cells = [
        [Cell(task.removeprefix("bayesmark-")), *(_errors(row, task, trials) for row in shown)]
        for task in TASKS
    ]
    notes = [
        "Means over seeds of the best cross-validated error ↓ and, beneath it, of that "
        "configuration's held-out error ↓: 1 − accuracy, or for diabetes the MSE. Bold: the lowest "
        "of a row.",
        PUBLISHED_NOTE,
    ]
    title, columns = f"Errors after {trials} trials", ["Task", *(row.label for row in shown)]
    sections = with_best([Section(cells)], across=True)
    return Table(title, columns, sections, notes, name=f"trials-{trials}")


def _errors(row: Searches, task: str, trials: int) -> Cell:
    courses = row.courses.get(task, {})

    def mean(measure: Measure) -> float:
        return fmean([course.error(measure) for course in courses.values()] or [math.inf])

    error, held_out = mean(Measure(trials)), mean(Measure(trials, held_out=True))
    text, beneath = (
        number(each if each < math.inf else None, BEST_ERROR, 4) for each in (error, held_out)
    )
    if scores := row.scores.get(task):
        scores = scores.measured(
            BEST_ERROR, lambda run: courses[run.manifest.seed].error(Measure(trials))
        )
        cell = score_cell(scores, text, beneath)
    else:
        cell = Cell(text, beneath) if courses else Cell(DASH)
    return replace(cell, standing=(task, error)) if courses and not row.shortfall([task]) else cell
