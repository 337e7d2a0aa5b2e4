"""Tables for the experiments that the paper shows as figures alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import linear_regression, mean
from typing import NamedTuple

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.methods.trace import Trace
from vmlbench.reporting.cells import (
    best_cell,
    mean_cell,
    number,
    quantity_cell,
    side_cell,
    titled,
    with_best,
)
from vmlbench.reporting.grid import BOLD_NOTE, model_cell
from vmlbench.reporting.layout import Entry, Layout, by_label, by_task, rows_for
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.suite import Arm
from vmlbench.task import MSE, Metric
from vmlbench_suites.vml import controls
from vmlbench_suites.vml.figures import sampled
from vmlbench_suites.vml.layouts import BEST_NOTE, if_measured

Column = Callable[[Scores], Cell]

TRAIN_MSE = replace(MSE, name="train_mse", title="Training MSE")
TRAIN_NOTE = (
    "Training MSE is the mean over the last epoch's batches, and then over the runs. A run fails "
    "if it left over a tenth of those, or of its test, unanswered."
)
WORDS = Metric("description_words", "Words", is_loss=True, max_unanswered=1)


class Published(NamedTuple):
    task: str
    model: str
    method: str
    score: float
    is_mean: bool = False  # Or else it is given as neither a best nor a mean.


def rows_of(series: Mapping[str, Arm]) -> list[Entry]:
    return [Entry(label, arm) for label, arm in series.items()]


def comparison(
    name: str,
    title: str,
    rows: Sequence[Entry],
    columns: Mapping[str, Column] | None = None,
    notes: Sequence[str] = (),
    published: Sequence[Published] = (),
) -> Layout:
    """Declare a table of each model's best and mean test score with each method, by task.

    A row's label may name a setting of its runs, as in `by {ranking}`.
    """
    extra = columns or {}
    unstated = ["Runs not stated"] * any(not each.is_mean for each in published)

    def ours(board: Board, entrant: Entrant, entry: Entry, seeds: int) -> list[Cell]:
        scores = entry.scores(board, entrant)
        return [
            model_cell(entrant),
            Cell(entry.label_for(scores.runs)),
            replace(best_cell(scores, heading=seeds), detail=""),
            mean_cell(scores),
            *(Cell("") for _ in unstated),
            *(column(scores) if entry.has_model else Cell("") for column in extra.values()),
        ]

    def theirs(row: Published, metric: Metric) -> list[Cell]:
        score = number(row.score, metric)
        scores = ["", score, *[""] * len(unstated)] if row.is_mean else ["", "", score]
        return [*map(Cell, [f"{row.model} (published)", row.method, *scores, *[""] * len(extra)])]

    def draw(board: Board, entries: Sequence[Entry]) -> Table:
        seeds, sections = len(board.seeds(entries[0].arm)), []
        for task, own in by_task(entries).items():
            metric, pairs = own[0].arm.task.metric, rows_for(board, by_label(own).values(), entries)
            cells = [ours(board, entrant, group[0], seeds) for entrant, group in pairs]
            cells += [theirs(row, metric) for row in published if row.task == task]
            sections.append(Section(cells, titled(metric, task)))
        return Table(
            title,
            ["Model", "Method", f"Best@{seeds}", "Mean", *unstated, *extra],
            with_best(sections),
            [*notes, BEST_NOTE, BOLD_NOTE, controls.NOTE],
        )

    return Layout(name, controls.entries(*rows), draw)


def mean_of(metric: Metric, decimals: int = 3) -> Column:
    """A column for another metric of the runs."""

    def cell(scores: Scores) -> Cell:
        scores = replace(scores, metric=metric)
        return if_measured(scores, side_cell(scores, number(scores.mean, metric, decimals)))

    return cell


TRAINING = {TRAIN_MSE.title: mean_of(TRAIN_MSE)}


def learned(scores: Scores) -> Cell:
    """A column for the best run's description."""
    if not scores.runs:
        return side_cell(scores, DASH)
    best = scores.best_run
    return Cell(Trace.read(best.details()).description, runs=(best.id,))


def probes(
    name: str, title: str, series: Mapping[str, Arm], columns: Mapping[str, Column]
) -> Layout:
    """Declare a table with a row for each model and each description that it is given."""

    def draw(board: Board, entries: Sequence[Entry]) -> Table:
        rows = [
            [model_cell(entrant), Cell(entry.label)]
            + [column(entry.scores(board, entrant)) for column in columns.values()]
            + [quantity_cell(entry.scores(board, entrant), _spread)]
            for entrant, (entry,) in rows_for(board, ([entry] for entry in entries))
        ]
        note = (
            "Each seed is one sample at temperature 1. Spread is the standard deviation of the "
            "samples at an input, averaged over the inputs."
        )
        return Table(title, ["Model", "Description", *columns, "Spread"], [Section(rows)], [note])

    return Layout(name, rows_of(series), draw)


def _spread(scores: Scores) -> str:
    spreads = [output.spread for output in sampled(scores) if output.spread is not None]
    return number(mean(spreads), MSE) if spreads else DASH


def mean_line(scores: Scores) -> Cell:
    """A column for the line that best fits a probe's mean outputs."""
    return quantity_cell(scores, _line)


def _line(scores: Scores) -> str:
    outputs = sampled(scores)
    try:
        slope, intercept = linear_regression([o.x for o in outputs], [o.mean for o in outputs])
    except (ValueError, OverflowError):  # One input, or outputs too large to sum.
        return DASH
    return f"{slope:.3g}x {'−' if intercept < 0 else '+'} {abs(intercept):.3g}"
