"""Tables for the experiments that the paper shows as figures alone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import linear_regression, mean

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.methods.trace import Trace
from vmlbench.reporting.cells import best_cell, mean_cell, number, quantity_cell, side_cell, titled
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.suite import Arm
from vmlbench.task import MSE, Metric
from vmlbench_suites.vml import controls
from vmlbench_suites.vml.figures import sampled
from vmlbench_suites.vml.layouts import BEST_NOTE

Drawing = Callable[[Board], Iterator[Table]]
Column = Callable[[Scores], Cell]

TRAIN_MSE = replace(MSE, name="train_mse", title="Training MSE")
TRAIN_NOTE = (
    "Training MSE is the mean over the last epoch's batches, and then over the runs. A run fails "
    "if it left over a tenth of those, or of its test, unanswered."
)
WORDS = Metric("description_words", "Words", is_loss=True, max_unanswered=1)


@dataclass(frozen=True)
class Row:
    label: str  # It may name a setting of the runs, as in `by {ranking}`.
    arm: Arm
    prefix: str = ""  # Of its metrics' names.
    published_mean: float | None = None
    unstated: float | None = None  # A published score that is given as neither a best nor a mean.


def rows_of(series: Mapping[str, Arm]) -> list[Row]:
    return [Row(label, arm) for label, arm in series.items()]


def comparison(
    title: str,
    rows: Sequence[Row],
    columns: Mapping[str, Column] | None = None,
    notes: Sequence[str] = (),
    source: str = "",
    decimals: int = 3,
) -> Drawing:
    """Declare a table for each model: each row's best and mean test score, by task."""
    arms, extra = [row.arm for row in rows], columns or {}
    has_unstated = any(row.unstated is not None for row in rows)

    def cells(board: Board, entrant: Entrant, row: Row) -> list[Cell]:
        scores = replace(board.scores(row.arm, entrant), prefix=row.prefix)
        settings = scores.runs[0].manifest.settings if scores.runs else row.arm.settings
        best = best_cell(scores, decimals, scores.seeds)
        is_control = not row.arm.method.templates()
        unstated = Cell("" if row.unstated is None else number(row.unstated, scores.metric))
        return [
            Cell(row.label.format_map(settings).replace("_", " ")),
            replace(best, detail=""),
            mean_cell(scores, decimals, row.published_mean),
            *([unstated] if has_unstated else []),
            *(Cell("") if is_control else column(scores) for column in extra.values()),
        ]

    def draw(board: Board) -> Iterator[Table]:
        published = ["Published"] if has_unstated else []
        for entrant in board.entrants(arms):
            sections = []
            for task in controls.tasks_of(arms):
                own = [row for row in rows if row.arm.task is task]
                own += [Row(f"{k} (control)", arm) for k, arm in controls.controls(task).items()]
                heading = titled(task.metric, task.name)
                sections.append(Section([cells(board, entrant, row) for row in own], heading))
            yield Table(
                f"{title}: {entrant.label}",
                ["Method", f"Best@{len(board.seeds(arms[0]))}", "Mean", *published, *extra],
                sections,
                [*notes, BEST_NOTE, controls.NOTE],
                source=source,
            )

    return draw


def mean_of(metric: Metric, decimals: int = 3) -> Column:
    """A column for another metric of the runs."""

    def cell(scores: Scores) -> Cell:
        scores = replace(scores, metric=metric)
        return side_cell(scores, number(scores.mean, metric, decimals))

    return cell


TRAINING = {TRAIN_MSE.title: mean_of(TRAIN_MSE)}


def learned(scores: Scores) -> Cell:
    """A column for the best run's description."""
    if not scores.runs:
        return side_cell(scores, DASH)
    best = scores.best_run
    return Cell(Trace.read(best.details()).description, runs=(best.id,))


def probes(title: str, series: Mapping[str, Arm], columns: Mapping[str, Column]) -> Drawing:
    """Declare a table for each model, with a row for each description that the learner is given."""

    def draw(board: Board) -> Iterator[Table]:
        for entrant in board.entrants(list(series.values())):
            scores = {label: board.scores(arm, entrant) for label, arm in series.items()}
            rows = [
                [
                    Cell(label),
                    *(column(each) for column in columns.values()),
                    quantity_cell(each, _spread),
                ]
                for label, each in scores.items()
            ]
            yield Table(
                f"{title}: {entrant.label}",
                ["Description", *columns, "Spread"],
                [Section(rows)],
                [
                    "Each seed is one sample at temperature 1. Spread is the standard deviation "
                    "of the samples at an input, averaged over the inputs."
                ],
            )

    return draw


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
