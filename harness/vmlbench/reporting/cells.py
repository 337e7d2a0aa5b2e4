"""Scores as table cells."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal, localcontext

from vmlbench.analysis.gaps import NOT_RUN
from vmlbench.analysis.scores import Scores
from vmlbench.reporting.caveats import failed_updates, missing_states, troubled_calls
from vmlbench.reporting.table import DASH, Cell, Reading, Section
from vmlbench.store.runs import StoredRun
from vmlbench.task import Metric

FAILED = "failed"


def arrow(metric: Metric) -> str:
    return "↓" if metric.is_loss else "↑"


def titled(metric: Metric, name: str) -> str:
    return f"({metric.title} {arrow(metric)}) {name}"


def fixed(value: float, form: str) -> str:
    """Format as by hand: a half rounds away from zero, whatever noise its sum left in it."""
    with localcontext(rounding=ROUND_HALF_UP):
        return format(Decimal(f"{value:.14g}"), form)


def percent(share: float) -> str:
    """One decimal, or as many as tell a share from none and from all."""
    distance = 100 * min(abs(share), abs(1 - share))
    decimals = -math.floor(math.log10(distance)) if 1e-9 < distance < 0.1 else 1
    return fixed(100 * share, f".{decimals}f").removesuffix(".0") + "%"


def number(value: float | None, metric: Metric, decimals: int = 3) -> str:
    """With `decimals` decimals, and more where three significant digits need them."""
    if value is None:
        return FAILED
    if metric.is_percent:
        return percent(value)
    if value and not 1e-4 <= abs(value) < 1e6:
        return f"{value:.2e}"
    _, _, needed = f"{value:.3g}".partition(".") if abs(value) < 100 else ("", "", "")
    return fixed(value, f".{max(decimals, len(needed))}f")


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
    """Say how many runs there are, if some are missing, and what became of those."""
    if len(scores.runs) >= scores.seeds or not (scores.origin or scores.missing):
        return []
    return [f"{len(scores.runs)} of {scores.seeds} runs", *missing_states(scores.missing)]


def caveats(scores: Scores) -> list[str]:
    """Say all that a reader of a score must know of its runs."""
    is_before_training = scores.prefix == "initial_"
    return [
        *shortfall(scores),
        *(silence(scores) if scores.share("unanswered") else []),
        *([] if is_before_training else failed_updates(scores.runs)),
        *([] if is_before_training else troubled_calls(scores.runs)),
    ]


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
    return ranked(score_cell(scores, text, detail, theirs), scores, scores.best)


def mean_cell(scores: Scores, decimals: int = 3, published: float | None = None) -> Cell:
    """The mean, with its spread beneath. A failed run leaves the cell without one."""
    details = [mean_and_spread(scores)] if scores.failed else []
    if scores.spread is not None:
        details.append(f"± {number(scores.spread, scores.metric, decimals)}")
    detail = "\n".join([*details, *silence(scores)])
    text = number(scores.mean, scores.metric, decimals)
    cell = score_cell(scores, text, detail, _published(published, scores, decimals))
    return ranked(cell, scores, scores.mean)


def score_cell(scores: Scores, text: str, detail: str = "", published: str = "") -> Cell:
    """A score with its caveats. It leads to its runs, and is a dash if there are none."""
    if scores.runs:
        lines = [*detail.splitlines(), *caveats(scores)]
    else:
        lines = missing_states(each for each in scores.missing if each.state != NOT_RUN)
    missing = scores.missing if len(scores.runs) < scores.seeds else ()
    detail = "\n".join(dict.fromkeys(lines))
    return replace(side_cell(scores, text), detail=detail, published=published, missing=missing)


def side_cell(scores: Scores, text: str, detail: str = "") -> Cell:
    """Another number by the metric of `scores`, in a row whose `score_cell` has the caveats."""
    if not scores.runs:
        return Cell(DASH, gap=scores.gap)
    runs = tuple(run.id for run in scores.runs)
    return Cell(text, detail, runs=runs, gap=scores.gap, readings=readings(scores))


def quantity_cell(scores: Scores, text_of: Callable[[Scores], str], detail: str = "") -> Cell:
    """A number that is not by the runs' metric, such as their calls. `text_of` also gets each."""
    cell = side_cell(scores, text_of(scores) if scores.runs else DASH, detail)
    texts = {run: text_of(replace(scores, runs=(run,))) for run in scores.runs}
    each = (
        Reading(run.id, "", text, why_failed(scores, run) if text == FAILED else "")
        for run, text in texts.items()
    )
    return replace(cell, readings=tuple(each))


def readings(scores: Scores) -> tuple[Reading, ...]:
    metric = scores.metric
    quantity = metric.title + (f" ({scores.prefix.strip('_')})" if scores.prefix else "")
    values = ((run, scores.value(run)) for run in scores.runs)
    return tuple(
        Reading(run.id, quantity, precise(value, metric), why_failed(scores, run), value)
        for run, value in values
    )


def why_failed(scores: Scores, run: StoredRun) -> str:
    """Say why a complete run has no value, if it has none."""
    if scores.value(run) is not None:
        return ""
    metric, unanswered = scores.metric, scores.unanswered(run)
    if unanswered > metric.max_unanswered:
        return (
            f"{percent(unanswered)} of the inputs went unanswered, and {metric.title} allows "
            f"{percent(metric.max_unanswered)}."
        )
    return f"Its {metric.title} has no finite value. {run.result.reason}".strip()


def ranked(cell: Cell, scores: Scores, value: float | None) -> Cell:
    """Let a cell that shows `value` contend for bold, with those of the same metric and test."""
    if value is None:
        return cell
    manifest = scores.runs[0].manifest
    options = scores.task.options_in(manifest.settings) if scores.task else {}
    test = f"{manifest.task} {scores.metric.name} {manifest.settings.get('test_size')} {options}"
    return replace(cell, standing=(test, scores.rank(value)))


def with_best(sections: Sequence[Section], *, across: bool = False) -> list[Section]:
    """Set in bold the best ranked cell of each column, or of each row, if it has a rival."""
    rows = [row for section in sections for row in section.rows]
    rivals = defaultdict(list)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            if cell.standing:
                test, rank = cell.standing
                rivals[y if across else x, test].append((rank, cell))
    best = set()
    for group in (each for each in rivals.values() if len(each) > 1):
        _, first = min(group, key=lambda rival: rival[0])
        # Scores that read the same are tied.
        best |= {id(cell) for _, cell in group if cell.text.split()[0] == first.text.split()[0]}
    return [
        replace(each, rows=[[replace(c, bold=id(c) in best) for c in row] for row in each.rows])
        for each in sections
    ]


def _published(value: float | None, scores: Scores, decimals: int) -> str:
    return "" if value is None else number(value, scores.metric, decimals)


def run_cells(
    scores: Scores, seeds: range, decimals: int = 3, red_beyond: float | None = None
) -> list[Cell]:
    """A cell for each seed: red where it is worse than `red_beyond`."""

    def cell(seed: int) -> Cell:
        missing = tuple(each for each in scores.missing if each.seed == seed)
        alone = replace(scores.at([seed]), seeds=1, missing=missing)
        if not alone.runs:
            states = (each.state for each in missing if each.state != NOT_RUN)
            return Cell(DASH, "".join(states), gap=scores.gap, missing=missing)
        red = red_beyond is not None and scores.rank(alone.best) > scores.rank(red_beyond)
        return replace(score_cell(alone, number(alone.best, scores.metric, decimals)), red=red)

    return list(map(cell, seeds))
