"""Scores as table cells."""

from dataclasses import replace

from vmlbench.analysis.scores import Scores
from vmlbench.reporting.table import DASH, Cell
from vmlbench.store.runs import StoredRun
from vmlbench.task import Metric


def arrow(metric: Metric) -> str:
    return "↓" if metric.is_loss else "↑"


def titled(metric: Metric, name: str) -> str:
    return f"({metric.title} {arrow(metric)}) {name}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def number(value: float | None, metric: Metric, decimals: int = 3) -> str:
    if value is None:
        return "failed"
    if metric.is_percent:
        return percent(value)
    return f"{value:.{decimals}f}" if abs(value) < 1e6 else f"{value:.2e}"


def precise(value: float | None, metric: Metric) -> str:
    """Like `number`, but a number under 1 keeps four digits, whatever its scale."""
    if value and abs(value) < 1 and not metric.is_percent:
        return f"{value:.4g}"
    return number(value, metric)


def silence(scores: Scores) -> list[str]:
    """Say how much of the test went unanswered, and how much of it was cut off."""
    unanswered, truncated = scores.share("unanswered"), scores.share("truncated")
    return [
        *([f"{percent(unanswered)} unanswered"] if unanswered is not None else []),
        *([f"{percent(truncated)} cut off"] if truncated else []),
    ]


def shortfall(scores: Scores) -> list[str]:
    """Say how many runs there are, if some are missing."""
    return [f"{len(scores.runs)} of {scores.seeds} runs"] if scores.gap else []


def mean_and_spread(scores: Scores, decimals: int = 3) -> str:
    if scores.failed:
        return f"{scores.failed} of {len(scores.runs)} failed"
    values = [scores.mean] if scores.spread is None else [scores.mean, scores.spread]
    return "mean " + " ± ".join(number(value, scores.metric, decimals) for value in values)


def best_cell(
    scores: Scores, decimals: int = 3, heading: int = 5, published: float | None = None
) -> Cell:
    """Best@n with its mean and spread. It names its n if the table's `heading` has another.

    `published` is a source's Best@5.
    """
    text = number(scores.best, scores.metric, decimals)
    if len(scores.runs) != heading:
        text += f" (Best@{len(scores.runs)})"
    detail = "\n".join([mean_and_spread(scores, decimals), *silence(scores)])
    theirs = _published(published, scores, decimals)
    if theirs and heading != 5:
        theirs += " (Best@5)"
    return score_cell(scores, text, detail, theirs)


def mean_cell(scores: Scores, decimals: int = 3, published: float | None = None) -> Cell:
    """The mean, with its spread beneath. A failed run leaves the cell without one."""
    details = [mean_and_spread(scores)] if scores.failed else []
    if scores.spread is not None:
        details.append(f"± {number(scores.spread, scores.metric, decimals)}")
    detail = "\n".join([*details, *shortfall(scores), *silence(scores)])
    text = number(scores.mean, scores.metric, decimals)
    return score_cell(scores, text, detail, _published(published, scores, decimals))


def score_cell(scores: Scores, text: str, detail: str = "", published: str = "") -> Cell:
    """Any number made from `scores`. It leads to their runs, and is a dash if there are none."""
    if not scores.runs:
        return Cell(DASH, published=published, gap=scores.gap)
    runs = tuple(run.id for run in scores.runs)
    return Cell(text, detail, runs=runs, published=published, gap=scores.gap)


def _published(value: float | None, scores: Scores, decimals: int) -> str:
    return "" if value is None else number(value, scores.metric, decimals)


def run_cells(
    scores: Scores, seeds: range, decimals: int = 3, red_beyond: float | None = None
) -> list[Cell]:
    """A cell for each seed: red where it is worse than `red_beyond`."""

    def cell(run: StoredRun) -> Cell:
        value = scores.value(run)
        alone = replace(scores, runs=(run,))
        return Cell(
            number(value, scores.metric, decimals),
            "\n".join(silence(alone)) if alone.share("unanswered") else "",
            red=red_beyond is not None and scores.rank(value) > scores.rank(red_beyond),
            runs=(run.id,),
        )

    cells = {run.manifest.seed: cell(run) for run in scores.runs}
    return [cells.get(seed, Cell(DASH, gap=scores.gap)) for seed in seeds]
