"""The arena's tables: the means over tasks, and the score on each."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from vmlbench.analysis.board import Board
from vmlbench.analysis.correction import holm
from vmlbench.analysis.pooled import Pooled
from vmlbench.analysis.scores import Scores
from vmlbench.reporting.cells import caveats, number, percent, ranked, score_cell, with_best
from vmlbench.reporting.effects import effect, p_value
from vmlbench.reporting.layout import Entry
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.reporting.text import counted
from vmlbench.task import ACCURACY
from vmlbench_suites.induction import published
from vmlbench_suites.induction.contestant import Contestant
from vmlbench_suites.induction.rounds import Round, rounds
from vmlbench_suites.induction.tasks import ECHOING, PREFIX

RIVALS = {"gepa": "Less GEPA's", "untrained": "Less untrained"}
NO_PREFILL = "sent without prefill"
CREDIT = "The tasks, their scoring and the gold instructions are by Honovich et al., 2022."
BUDGET_NOTE = (
    "Every optimizer has the same learner, test and training budget. Tests are not counted in the "
    "budget, and ICL has none."
)
ECHO_NOTE = "† marks the tasks on which a copy of the input scores."
INTERVAL_NOTE = (
    "A difference is the mean over tasks, paired by test item and seed. Its 95% interval covers "
    "the chance of tasks, items and seeds."
)
BOLD_NOTE = "Bold: the best optimizer. It is no test of significance."


def means(title: str, board: Board, entries: Sequence[Entry]) -> Table:
    sections = [*map(_means, rounds(board, entries))]
    return Table(
        f"(Acc. ↑) {title}: the mean at equal budget",
        ["Method", "Acc.", "Without †", "At half", "Spent", *RIVALS.values()],
        sections,
        [
            BUDGET_NOTE,
            "Acc. is the mean over the tasks that all the suite's optimizers have run. At half is "
            "that of the description held at half of the budget. Spent is the mean of a run.",
            f"{ECHO_NOTE} {BOLD_NOTE}",
            f"{INTERVAL_NOTE} p is Holm-corrected within a column of one model and budget.",
            published.NOTE,
            CREDIT,
        ],
    )


def _means(each: Round) -> Section:
    tasks = each.common_tasks
    unmarked = [task for task in tasks if _short(task) not in ECHOING]
    differences = zip(*(_differences(each, rival) for rival in RIVALS), strict=True)
    rows = [
        [
            Cell(own.label if own.is_optimizer else f"{own.label} (control)"),
            _with_caveats(_contending(_mean(own, tasks), own, tasks), own, tasks),
            _contending(_mean(own, unmarked), own, unmarked),
            _contending(_mean(own.at("half_"), tasks), own.at("half_"), tasks),
            _spent(each, own),
            *cells,
        ]
        for own, cells in zip(each.contestants, differences, strict=True)
    ]
    theirs = [Cell(published.LABEL), _published(tasks), _published(unmarked)]
    rows.append([*theirs, *[Cell(DASH)] * (2 + len(RIVALS))])
    return with_best([_section(rows, f"{each.terms.title}: {counted(len(tasks), 'task')}")])[0]


def _section(rows: Sequence[Sequence[Cell]], title: str) -> Section:
    """A model that takes no prefill takes none in any cell, so the title says that once."""

    def without(cell: Cell) -> Cell:
        return replace(cell, detail=cell.detail.removesuffix(NO_PREFILL).strip())

    if any(cell.detail.endswith(NO_PREFILL) for row in rows for cell in row):
        title += f", {NO_PREFILL}"
    return Section([[*map(without, row)] for row in rows], title)


def _mean(own: Contestant, tasks: Sequence[str]) -> Cell:
    if (mean := own.mean(tasks)) is None:
        return Cell(DASH)
    runs = tuple(run.id for task in tasks for run in own.scores[task].runs)
    return Cell(percent(mean), runs=runs)


def _contending(cell: Cell, own: Contestant, tasks: Sequence[str]) -> Cell:
    mean = own.mean(tasks)
    return replace(cell, standing=("", -mean)) if own.is_optimizer and mean is not None else cell


def _with_caveats(cell: Cell, own: Contestant, tasks: Sequence[str]) -> Cell:
    """Treat its runs on all the tasks as those of one cell. Each task's own cell has its gaps."""
    if not (parts := [own.scores[task] for task in tasks if task in own.tasks]):
        return cell
    missing = tuple(each for part in parts for each in part.missing)
    runs = tuple(run for part in parts for run in part.runs)
    whole = replace(parts[0], runs=runs, seeds=sum(part.seeds for part in parts), missing=missing)
    lacking = [f"{len(parts)} of {len(tasks)} tasks"] if len(parts) < len(tasks) else []
    return replace(cell, detail="\n".join([*lacking, *caveats(whole)]))


def _spent(each: Round, own: Contestant) -> Cell:
    runs = [run for task in each.common_tasks if task in own.tasks for run in own.scores[task].runs]
    if (spent := mean_spent(each, own)) is None:
        return Cell(DASH)
    text = each.terms.amount(spent).removesuffix(" tokens")
    return Cell(text, runs=tuple(run.id for run in runs))


def mean_spent(each: Round, own: Contestant) -> float | None:
    tasks = (task for task in each.common_tasks if task in own.tasks)
    shares = [own.scores[task].share(f"train_{each.terms.unit}") for task in tasks]
    known = [share for share in shares if share is not None]
    return fmean(known) if known else None


def _differences(each: Round, method: str) -> list[Cell]:
    rival = each.find(method)
    pooled = [
        own.against([rival], each.common_tasks) if rival and own is not rival else Pooled([])
        for own in each.contestants
    ]
    return [*map(_difference, pooled, holm([one.p for one in pooled]), [each] * len(pooled))]


def _difference(pooled: Pooled, p: float | None, each: Round) -> Cell:
    if not pooled.has_gain:
        return Cell(DASH)
    lines = [pooled.obstacle] if p is None else [interval(pooled), f"p {p_value(p)}"]
    if len(pooled.tasks) < len(each.common_tasks):
        lines.append(f"on {counted(len(pooled.tasks), 'task')}")
    return Cell(effect(pooled.gain, ACCURACY), "\n".join(lines), runs=pooled.runs)


def interval(pooled: Pooled) -> str:
    return " to ".join(effect(end, ACCURACY) for end in pooled.interval)


def by_task(title: str, board: Board, entries: Sequence[Entry]) -> Table:
    found = [*rounds(board, entries)]
    everyone = (own for each in found for own in each.contestants)
    labels = list({own.label: 0 for own in sorted(everyone, key=lambda c: not c.is_optimizer)})
    sections = []
    for each in found:
        named = {own.label: own for own in each.contestants}
        rows = [
            [
                Cell(_short(task) + (" †" if _short(task) in ECHOING else "")),
                *(_score(named.get(label), task) for label in labels),
                _published([task]),
            ]
            for task in each.tasks
        ]
        sections.append(_section(rows, each.terms.title))
    return Table(
        f"(Acc. ↑) {title}: each task, mean of runs",
        ["Task", *labels, published.LABEL],
        with_best(sections, across=True),
        [BUDGET_NOTE, f"{ECHO_NOTE} {BOLD_NOTE}", published.NOTE, CREDIT],
    )


def _score(own: Contestant | None, task: str) -> Cell:
    scores = own.scores.get(task, Scores(ACCURACY)) if own else Scores(ACCURACY)
    cell = score_cell(scores, number(scores.mean, scores.metric))
    return ranked(cell, scores, scores.mean) if own and own.is_optimizer else cell


def _published(tasks: Sequence[str]) -> Cell:
    names = [*map(_short, tasks)]
    if not names or not published.APE.keys() >= set(names):
        return Cell(DASH)
    return Cell(percent(fmean(published.APE[name] for name in names)))


def _short(task: str) -> str:
    return task.removeprefix(PREFIX)
