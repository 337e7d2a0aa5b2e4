"""The layouts of the paper's tables."""

from collections.abc import Iterator, Sequence

from vmlbench.reporting.board import Board
from vmlbench.reporting.cells import arrow, best_cell, number, run_cells
from vmlbench.reporting.scores import Scores
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.suite import Arm
from vmlbench_suites.vml import published

SHORT_TITLES = {
    "linear": "Reg-L",
    "polynomial": "Reg-P",
    "blobs": "Cls-TB",
    "circles": "Cls-TC",
    "pneumonia": "Cls-MI",
}
TITLES = {
    "linear": "Reg-Linear",
    "polynomial": "Reg-Poly.",
    "blobs": "Cls-Two Blobs",
    "circles": "Cls-Two Circles",
    "pneumonia": "Cls-Medical Img",
}
BEST_NOTE = "Best@n picks on the test set, as the paper does. ± is the standard deviation of runs."
FLOOR_NOTE = "A constant answer scores 70% on blobs and 65% on circles."


def methods_by_task(board: Board, arms: Sequence[Arm]) -> Iterator[Table]:
    """Tables 1 and 2, which hold the same numbers, once for each model."""
    tasks = list(dict.fromkeys(arm.task for arm in arms))
    short = [f"{SHORT_TITLES[task.name]}({arrow(task.metric)})" for task in tasks]
    long = [f"({arrow(task.metric)}) {TITLES[task.name]}" for task in tasks]
    layouts = [("Table 1", short, ["icl", "vml"]), ("Table 2", long, ["vml", "icl"])]
    for entrant in board.entrants(arms):
        for name, columns, methods in layouts:
            ours, theirs = [], []
            for method in methods:
                scores = [board.scores(arm, entrant) for arm in arms if arm.method.name == method]
                ours.append([Cell(method.upper()), *(best_cell(each, 2) for each in scores)])
                figures = published.VML_VS_ICL[method]
                cells = (Cell(number(figures[task.name], task.metric, 2)) for task in tasks)
                theirs.append([Cell(method.upper()), *cells])
            yield Table(
                f"{name}. VML and ICL with no prior, Best@5: {entrant.label}",
                ["Task", *columns],
                [Section(ours), Section(theirs, "Published")],
                [
                    BEST_NOTE,
                    FLOOR_NOTE,
                    f"Published: Llama-3-70B, in {name} of {published.SOURCE}.",
                ],
            )


def runs_by_model(board: Board, arms: Sequence[Arm], language: str) -> Iterator[Table]:
    """Table 3: each run of each model, above the published ones."""
    if not (entrants := board.entrants(arms)):
        return
    seeds = board.seeds(arms[0])
    sections = []
    for arm in arms:
        task, metric = arm.task.name, arm.task.metric
        icl = published.VML_VS_ICL["icl"][task]
        rows = []
        for entrant in entrants:
            scores = board.scores(arm, entrant)
            runs = run_cells(scores, seeds, red_beyond=icl)
            rows.append([Cell(entrant.label), *runs, best_cell(scores, heading=len(seeds))])
        for model, values in published.LLMS[language, task].items():
            rows.append(
                [Cell(f"{model} (published)"), *_published(values, Scores(metric), icl, seeds)]
            )
        title = f"({metric.title} {arrow(metric)}) {TITLES[task]} ({language})"
        sections.append(Section(rows, title))
    yield Table(
        f"Table 3. VML with various LLMs, in {language}",
        ["Model", *(f"Run {seed + 1}" for seed in seeds), f"Best@{len(seeds)}"],
        sections,
        [
            "Red: worse than the paper's Best@5 for ICL.",
            BEST_NOTE,
            FLOOR_NOTE,
            f"Published: Table 3 of {published.SOURCE}.",
        ],
    )


def _published(values: Sequence[float], order: Scores, icl: float, seeds: range) -> list[Cell]:
    cells = [Cell(number(v, order.metric), red=order.rank(v) > order.rank(icl)) for v in values]
    best = number(min(values, key=order.rank), order.metric)
    padded = [*cells, *[Cell(DASH)] * len(seeds)][: len(seeds)]
    return [*padded, Cell(best if len(seeds) == len(values) else f"{best} (Best@5)")]
