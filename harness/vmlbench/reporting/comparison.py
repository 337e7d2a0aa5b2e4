"""The tables and figures that set models or methods side by side."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from vmlbench.analysis.comparison import Comparison
from vmlbench.analysis.contests import Contest, Duel
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.spending import Bill
from vmlbench.reporting.answers import anchor, answers
from vmlbench.reporting.cells import (
    arrow,
    fixed,
    percent,
    precise,
    quantity_cell,
    score_cell,
    side_cell,
    titled,
)
from vmlbench.reporting.effects import COLUMNS, RULE, effect_cells
from vmlbench.reporting.figure import Figure, Panel, Points
from vmlbench.reporting.page import Page
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.reporting.text import counted

FOLDER = "compare"
BEST_OF = 5
PANELS = 12
UNKNOWN = "unknown"
OUTCOMES = {1: "better", 0: "can't tell", -1: "worse"}
BILL_COLUMNS = ("Calls", "Failed replies", "Tokens in", "Tokens out", "Cost", "Time")
MEASURES: dict[str, Callable[[Bill], float | None]] = {
    "US dollars": lambda bill: bill.cost,
    "Tokens": lambda bill: (bill.tokens_in or 0) + (bill.tokens_out or 0) or None,
    "Seconds": lambda bill: bill.seconds,
}


def comparison_page(
    comparison: Comparison, methods: Comparison | None = None, note: str = ""
) -> Page:
    """A comparison of models may end with the differences between `methods`."""
    tables = [_quality(comparison, note), _spending(comparison)]
    if comparison.has_rivals:
        tables = [answers(comparison), *tables, _differences(comparison)]
    if comparison.standings:
        tables.append(_ranks(comparison))
    if methods and methods.has_rivals:
        tables.append(replace(_differences(methods), title="Differences between methods"))
    sides = f"{comparison.subject.capitalize()}s"
    summary = f"{sides} side by side, on the tasks that at least two of them have run."
    return Page(FOLDER, FOLDER, summary, tables, partial(_figures, comparison))


def _quality(comparison: Comparison, note: str) -> Table:
    def row(scores: Scores) -> list[Cell]:
        first, metric = replace(scores, runs=scores.runs[:BEST_OF]), scores.metric
        of = f"Best@{len(first.runs)}" if len(first.runs) < BEST_OF else ""
        return [
            side_cell(first, precise(first.best, metric), of),
            score_cell(scores, precise(scores.mean, metric), _spread(scores)),
            side_cell(scores, precise(scores.median, metric)),
            Cell(str(len(scores.runs))),
            quantity_cell(scores, _unanswered),
        ]

    notes = [
        f"Best@{BEST_OF} picks among the first {BEST_OF} seeds, on the test set. The mean, "
        "its standard deviation and the median are over all seeds. A failed run ranks last "
        "and leaves no mean. These numbers describe, and are no test."
    ]
    subject = comparison.subject
    if not comparison.has_rivals:
        notes.append(f"No task has runs of two {subject}s. Run one suite with another --{subject}.")
    elif not comparison.standings:
        remedy = f"For mean ranks, choose some by --{subject}."
        notes.append(f"No task has runs of every {subject}. {remedy}")
    columns = [subject.capitalize(), f"Best@{BEST_OF}", "Mean", "Median", "Seeds", "Unanswered"]
    return Table("Quality", columns, _sections(comparison, row), [*filter(None, [*notes, note])])


def _spending(comparison: Comparison) -> Table:
    def item(column: int, scores: Scores) -> str:
        return _bill(Bill.of(scores.runs))[column]

    def row(scores: Scores) -> list[Cell]:
        return [quantity_cell(scores, partial(item, n)) for n in range(len(BILL_COLUMNS))]

    note = (
        "Means for one run, with any calls for --curves. Failed replies could not be read, "
        "were cut off or were refused; most are asked again. A dash is an unknown price. Time "
        "is that of the calls, added up, without their waits for a turn."
    )
    columns = [comparison.subject.capitalize(), *BILL_COLUMNS]
    return Table("Spending", columns, _sections(comparison, row), [note])


def _sections(comparison: Comparison, row: Callable[[Scores], list[Cell]]) -> list[Section]:
    return [
        Section(
            [[Cell(label), *row(scores)] for label, scores in each.scores.items()], _title(each)
        )
        for each in comparison.contests
    ]


def _differences(comparison: Comparison) -> Table:
    def row(duel: Duel) -> list[Cell]:
        first, second = duel.sides
        verdict = Cell(OUTCOMES[duel.outcome(first)], duel.reason)
        return [Cell(first, f"against {second}"), *effect_cells(duel.paired, duel.p), verdict]

    sections = [
        Section(list(map(row, duels)), _title(each), anchor(comparison, each))
        for each, duels in comparison.duels.items()
    ]
    note = "The correction is over the pairs of a section, and over the sections of a pair."
    columns = [f"{comparison.subject.capitalize()}s", *COLUMNS, "Verdict"]
    return Table("Differences", columns, sections, [RULE, note])


def _ranks(comparison: Comparison) -> Table:
    rows = [
        [
            Cell(standing.label),
            Cell(fixed(standing.rank, ".2f"), runs=standing.runs),
            *(Cell(str(standing.record[outcome])) for outcome in OUTCOMES),
            *map(Cell, _bill(standing.bill)[-2:]),
        ]
        for standing in comparison.standings
    ]
    tasks = counted(len({contest.task.name for contest, _ in comparison.shared}), "task")
    note = (
        f"By median, over the {tasks} and the seeds that all these {comparison.subject}s have run. "
        "A mean rank describes and is no test: the counts are the verdicts under Differences."
    )
    outcomes = map(str.capitalize, OUTCOMES.values())
    columns = [comparison.subject.capitalize(), "Mean rank ↓", *outcomes, *BILL_COLUMNS[-2:]]
    return Table("Mean rank", columns, [Section(rows)], [note])


def _figures(comparison: Comparison) -> Iterator[Figure]:
    standings, contests = comparison.standings, comparison.contests
    panels = [
        Panel(
            [Points([x], [s.rank], s.label) for s in standings if (x := measure(s.bill))],
            x_label=name,
            y_label="Mean rank (1 is best)",
            log_x=True,
            y_range=(len(standings) + 0.3, 0.7),
        )
        for name, measure in MEASURES.items()
    ]
    note = "Means for one run. A model that is free, or has no known price, shows no cost."
    yield Figure("Quality against cost", panels, notes=[note])
    panels = [_quality_panel(contest) for contest in contests[:PANELS] if comparison.has_rivals]
    notes = ["Tokens stand for cost where a model is free or has no known price."]
    if len(contests) > PANELS:
        notes.append(f"The first {PANELS} tasks. Choose others with --suite or --task.")
    yield Figure("Quality against cost, by task", panels, notes=notes)


def _quality_panel(contest: Contest) -> Panel:
    metric = contest.task.metric
    sides = {label: each for label, each in contest.scores.items() if each.runs[0].manifest.models}
    bills = {label: Bill.of(scores.runs) for label, scores in sides.items()}
    name, measure = next(
        (item for item in MEASURES.items() if all(map(item[1], bills.values()))),
        ("Calls", lambda bill: bill.calls),
    )
    marks = [
        Points([measure(bills[label]) or 0], [scores.median], label)
        for label, scores in sides.items()
    ]
    y_label = f"Median {metric.title} {arrow(metric)}"
    return Panel(marks, contest.name, name, y_label, True, metric.heavy_tailed, metric.is_percent)


def _title(contest: Contest) -> str:
    return titled(contest.task.metric, contest.name)


def _unanswered(scores: Scores) -> str:
    share = scores.share("unanswered")
    return DASH if share is None else percent(share)


def _spread(scores: Scores) -> str:
    if scores.failed:
        return f"{scores.failed} of {len(scores.runs)}"
    return "" if scores.spread is None else f"± {precise(scores.spread, scores.metric)}"


def _bill(bill: Bill) -> list[str]:
    """The texts under `BILL_COLUMNS`."""
    no_cost = UNKNOWN if bill.tokens_in is None else DASH  # A dash is for want of a price.
    return [
        f"{bill.calls:,.0f}",
        percent(bill.failed / bill.calls) if bill.calls else DASH,
        *(UNKNOWN if n is None else f"{n:,.0f}" for n in (bill.tokens_in, bill.tokens_out)),
        no_cost if bill.cost is None else _dollars(bill.cost),
        UNKNOWN if bill.seconds is None else _duration(bill.seconds),
    ]


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:.1f} min"


def _dollars(cost: float) -> str:
    if 0 < cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"
