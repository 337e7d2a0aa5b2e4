"""The layouts of the paper's tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from vmlbench.analysis.board import Board
from vmlbench.analysis.scores import Scores
from vmlbench.methods.interpreter import share_with_code
from vmlbench.reporting.cells import (
    best_cell,
    mean_and_spread,
    mean_cell,
    number,
    ranked,
    run_cells,
    score_cell,
    side_cell,
    silence,
    titled,
    with_best,
)
from vmlbench.reporting.grid import BOLD_NOTE, ScoreCell, grid, model_cell, task_title
from vmlbench.reporting.layout import Entry, by_label, by_task, rows_for
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.store.journal import Journal
from vmlbench.task import ACCURACY, MSE, Metric
from vmlbench_suites.vml import controls, published
from vmlbench_suites.vml.tasks.plane import BLOBS_IN

TITLES = {
    "linear": "Reg-Linear",
    "polynomial": "Reg-Poly.",
    "blobs": "Cls-Two Blobs",
    "circles": "Cls-Two Circles",
    "pneumonia": "Cls-Medical Img",
}
TASKS = {
    "linear": "regression on a line",
    "polynomial": "regression on a parabola",
    "blobs": "two classes in two blobs",
    "circles": "two classes on two circles",
    "pneumonia": "chest X-rays, ill or healthy",
}
CHANNELS = {"native": "tool calls", "fenced": "fenced code blocks"}
BEST_NOTE = "Best@n picks on the test set, as the paper does. ± is the standard deviation of runs."
CODE_RAN = Metric("code_ran", "Code ran", is_loss=False, max_unanswered=1)
DOMAINS = {
    "In Domain": replace(MSE, name="test_mse_inside", title="MSE inside"),
    "Out of Domain": replace(MSE, name="test_mse_outside", title="MSE outside"),
    "Overall": MSE,
}


def if_measured(scores: Scores, cell: Cell) -> Cell:
    """Give a dash where the runs were too small to have the metric at all."""
    if all(scores.metric.name in run.result.metrics for run in scores.runs):
        return cell
    return Cell(DASH)


def _theirs(value: float | None, metric: Metric, decimals: int = 2) -> Cell:
    return Cell("" if value is None else number(value, metric, decimals))


def methods_by_task(board: Board, entries: Sequence[Entry]) -> Table:
    """Table 1. The paper's Table 2 holds the same numbers."""
    seeds = len(board.seeds(entries[0].arm))
    columns, sections = grid(board, entries, "task", partial(best_cell, decimals=2, heading=seeds))
    tasks = controls.tasks_of(entry.arm for entry in entries)
    explained = (f"{task.name}: {TASKS[task.name]}." for task in tasks if task.name in TASKS)
    theirs = [
        [Cell("Llama-3-70B (published)"), Cell(method.upper())]
        + [_theirs(published.VML_VS_ICL[method].get(task.name), task.metric) for task in tasks]
        for method in published.VML_VS_ICL
    ]
    return Table(
        f"Table 1. VML and in-context learning (ICL) with no prior: test scores, Best@{seeds}",
        columns,
        [*sections, Section(theirs)],
        [
            " ".join(["MSE is mean squared error, and Acc. accuracy.", *explained]),
            BEST_NOTE,
            BOLD_NOTE,
            controls.NOTE,
            f"Published: Tables 1 and 2 of {published.SOURCE}, with GPT-4o on images and the "
            "paper's own test sets. ICL's are a Best@5. For VML's, the paper doesn't say whether "
            "that is one run, a mean or a best of several.",
        ],
    )


def runs_by_model(board: Board, entries: Sequence[Entry], language: str) -> Table:
    """Table 3: each run of each model, above the controls and the published ones."""
    seeds = board.seeds(entries[0].arm)
    has_several_methods = len({entry.label for entry in entries if entry.has_model}) > 1
    sections = []
    for task, own in by_task(entries).items():
        metric, icl = own[0].arm.task.metric, published.VML_VS_ICL["icl"].get(task)
        rows = []
        for entrant, (entry, *_) in rows_for(board, by_label(own).values(), entries):
            scores = entry.scores(board, entrant)
            method = entry.label if has_several_methods or not entry.has_model else ""
            runs = run_cells(scores, seeds, red_beyond=icl if entry.has_model else None)
            best = best_cell(scores, heading=len(seeds))
            rows.append([Cell(f"{method} {entrant.label}".strip()), *runs, best])
        for model, values in published.LLMS.get((language, task), {}).items():
            cells = _published(values, Scores(metric), icl, seeds)
            rows.append([Cell(f"{model} (published)"), *cells])
        sections.append(Section(rows, titled(metric, f"{TITLES.get(task, task)} ({language})")))
    return Table(
        f"Table 3. VML with various LLMs, in {language}",
        ["Model", *(f"Run {seed + 1}" for seed in seeds), f"Best@{len(seeds)}"],
        with_best(sections),
        [
            "Red: worse than the paper's Best@5 for ICL. Reg is regression, Cls classification.",
            BEST_NOTE,
            BOLD_NOTE,
            controls.NOTE,
            f"Published: Table 3 of {published.SOURCE}.",
        ],
    )


def _published(
    values: Sequence[float], order: Scores, icl: float | None, seeds: range
) -> list[Cell]:
    cells = [Cell(number(v, order.metric), red=order.rank(v) > order.rank(icl)) for v in values]
    best = number(min(values, key=order.rank), order.metric)
    padded = [*cells, *[Cell(DASH)] * len(seeds)][: len(seeds)]
    return [*padded, Cell(best if len(seeds) == len(values) else f"{best} (Best@5)")]


def by_dimension(board: Board, entries: Sequence[Entry]) -> Table:
    """Table 4: the best runs, and then the means."""
    seeds = len(board.seeds(entries[0].arm))
    dimensions = {task.name: n for n, task in BLOBS_IN.items()}
    tasks = [(dimensions.get(name), own[0]) for name, own in by_task(entries).items()]

    def best(scores: Scores) -> Cell:
        cell = best_cell(scores, heading=seeds)
        return replace(cell, detail="") if scores.runs else cell  # The mean has the small print.

    def section(place: int, title: str, theirs: str, cell: ScoreCell) -> Section:
        rows = [row for each in grid(board, entries, "task", cell)[1] for row in each.rows]
        numbers = (_theirs(n and published.DIMENSIONS[n][place], ACCURACY) for n, _ in tasks)
        return Section([*rows, [Cell("Llama-3-70B (published)"), Cell(theirs), *numbers]], title)

    return Table(
        "Table 4. Two blobs in more dimensions, test accuracy",
        ["Model", "Method", *(f"{n}-D" if n else task_title(entry) for n, entry in tasks)],
        [
            section(0, f"Best@{seeds}", "VML" if seeds == 5 else "VML, Best@5", best),
            section(1, "Mean", "VML", mean_cell),
        ],
        [BEST_NOTE, BOLD_NOTE, controls.NOTE, f"Published: Table 4 of {published.SOURCE}."],
    )


def code_ran(scores: Scores) -> Scores:
    return scores.measured(CODE_RAN, lambda run: share_with_code(Journal(run.folder)))


def _code_cell(scores: Scores) -> Cell:
    shares = code_ran(scores)
    best = shares.by_seed[scores.best_run.manifest.seed] if scores.runs else None
    return side_cell(shares, number(best, CODE_RAN), mean_and_spread(shares))


def _domain_cell(overall: Scores, metric: Metric) -> Cell:
    part = replace(overall, metric=overall.metric if metric is MSE else metric)
    value = part.value(overall.best_run) if part.runs else None
    detail = [mean_and_spread(part, 4), *(silence(part) if metric is MSE else [])]
    cell = score_cell(part, number(value, part.metric, 4), "\n".join(detail))
    return if_measured(part, ranked(cell, part, value))


def by_domain(board: Board, entries: Sequence[Entry]) -> Table:
    """Table 5, turned so that models are rows. A row holds one run, the best overall."""
    sections, channels = [], set()
    for task, own in by_task(entries).items():
        rows = []
        for entrant, (entry, *_) in rows_for(board, by_label(own).values(), entries):
            scores, settings = entry.scores(board, entrant), entry.arm.settings
            cells = [_domain_cell(scores, metric) for metric in DOMAINS.values()]
            ran = _code_cell(scores) if settings.get("interpreter") else Cell("")
            if ran.runs:
                channels.add(CHANNELS[scores.runs[0].manifest.settings["tool_protocol"]])
            rows.append([model_cell(entrant), Cell(entry.label), *cells, ran])
        if task == "sine":
            for place, names in enumerate(published.TOOLS_ROWS):
                numbers = (published.TOOLS[domain][place] for domain in DOMAINS)
                rows.append([*map(Cell, (*names, *numbers, ""))])
        sections.append(Section(rows, titled(own[0].arm.task.metric, task)))
    offered = (
        f"The interpreter was offered by {' or '.join(sorted(channels))}. Code ran: the share of "
        "the test inputs for which the learner's code ran without an error."
    )
    return Table(
        "Table 5. Sine, with and without a code interpreter",
        ["Model", "Method", *DOMAINS, "Code ran"],
        with_best(sections),
        [
            "Each row is the run with the best overall test score, beside the mean of all. The "
            "domain is the range of the training inputs.",
            *([offered] if channels else []),
            BOLD_NOTE,
            controls.NOTE,
            f"Published: Table 5 of {published.SOURCE}. {published.UNSTATED_NOTE}",
        ],
    )
