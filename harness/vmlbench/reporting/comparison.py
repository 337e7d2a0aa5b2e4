"""Models side by side: quality, what it cost, and which differences the runs can show."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean

from vmlbench.reporting.board import Board
from vmlbench.reporting.cells import arrow, percent, precise, score_cell
from vmlbench.reporting.figure import Figure, Panel, Points
from vmlbench.reporting.paired import ALPHA, COLUMNS, RULE, Paired, holm
from vmlbench.reporting.scores import Scores
from vmlbench.reporting.spending import MEASURES, Bill
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.reporting.text import counted
from vmlbench.store.records import settings_label
from vmlbench.suite import Arm

BEST_OF = 5
ALL_PAIRS_UP_TO = 6  # Models. Beyond it, each is set against the first.
PANELS = 12
CANT_TELL = "can't tell"


@dataclass(frozen=True)
class Duel:
    first: str
    second: str
    paired: Paired
    p: float | None

    @property
    def winner(self) -> str | None:
        if self.p is None or self.p >= ALPHA:
            return None
        return self.first if self.paired.gain > 0 else self.second


@dataclass(frozen=True)
class Contest:
    """One arm, with the scores of each model that has run it."""

    arm: Arm
    scores: dict[str, Scores]

    @property
    def title(self) -> str:
        metric, variant = self.arm.task.metric, settings_label(self.arm.variant({}))
        method = self.arm.method.name + (f" [{variant}]" if variant else "")
        return f"({metric.title} {arrow(metric)}) {self.arm.task.name}, {method}"

    @cached_property
    def duels(self) -> list[Duel]:
        first, *others = labels = list(self.scores)
        sides = [(other, first) for other in others]
        if len(labels) <= ALL_PAIRS_UP_TO:
            sides = list(combinations(labels, 2))
        pairs = [Paired.of(self.scores[a], self.scores[b]) for a, b in sides]
        corrected = holm([None if paired.obstacle else paired.p() for paired in pairs])
        return [Duel(*sides[n], pairs[n], p) for n, p in enumerate(corrected)]

    def ranks(self, labels: Sequence[str]) -> dict[str, float]:
        """Rank by the median over the seeds that all have. Ties share their mean rank."""
        if not self.scores.keys() >= set(labels):
            return {}
        seeds = set.intersection(*(set(self.scores[label].by_seed) for label in labels))
        places = defaultdict(list)
        for label in labels if seeds else ():
            scores = self.scores[label].at(seeds)
            places[round(scores.rank(scores.median), 12)].append(label)
        ranks: dict[str, float] = {}
        for _, tied in sorted(places.items()):
            ranks |= dict.fromkeys(tied, len(ranks) + (len(tied) + 1) / 2)
        return ranks


@dataclass(frozen=True)
class Standing:
    label: str
    rank: float
    bill: Bill


class Comparison:
    def __init__(self, board: Board, arms: Sequence[Arm], order: Sequence[str] = ()) -> None:
        """`order` names models by spec or label. Those it leaves out follow alphabetically."""
        self.contests, plain = [], set()
        for arm in {arm.key: arm for arm in arms}.values():
            entrants = [entrant for entrant in board.entrants([arm]) if entrant.models]
            entrants.sort(
                key=lambda e: [
                    name not in {*e.specs.values(), *e.models.values()} for name in order
                ]
            )
            plain |= {entrant.label for entrant in entrants if not entrant.departures}
            scores = {e.label: Scores(arm.task.metric, board.all_seeds(arm, e)) for e in entrants}
            if scores:
                self.contests.append(Contest(arm, scores))
        self.contests = [each for each in self.contests if len(each.scores) > 1] or self.contests
        labels = {label for contest in self.contests for label in contest.scores}
        self.ranked = sorted(labels & plain if len(labels & plain) > 1 else labels)

    @property
    def has_rivals(self) -> bool:
        return any(len(contest.scores) > 1 for contest in self.contests)

    @cached_property
    def shared(self) -> list[tuple[Contest, dict[str, float]]]:
        """The contests that all the ranked models have run, with their ranks."""
        ranked = ((contest, contest.ranks(self.ranked)) for contest in self.contests)
        return [(contest, ranks) for contest, ranks in ranked if len(ranks) > 1]

    @cached_property
    def standings(self) -> list[Standing]:
        """Each task counts once, however many arms it has."""
        by_task = defaultdict(list)
        for contest, ranks in self.shared:
            by_task[contest.arm.task.name].append(ranks)
        standings = [
            Standing(
                label,
                fmean(fmean(ranks[label] for ranks in task) for task in by_task.values()),
                Bill.mean([Bill.of(contest.scores[label].runs) for contest, _ in self.shared]),
            )
            for label in (self.ranked if by_task else ())
        ]
        return sorted(standings, key=lambda standing: standing.rank)

    def tables(self) -> Iterator[Table]:
        yield self._quality()
        yield self._spending()
        if self.has_rivals:
            yield self._differences()
        if self.standings:
            yield self._ranks()

    def _quality(self) -> Table:
        def row(label: str, scores: Scores) -> list[Cell]:
            first = replace(scores, runs=scores.runs[:BEST_OF])
            of = f"Best@{len(first.runs)}" if len(first.runs) < BEST_OF else ""
            return [
                Cell(label),
                score_cell(first, precise(first.best, scores.metric), of),
                score_cell(scores, precise(scores.mean, scores.metric), _spread(scores)),
                score_cell(scores, precise(scores.median, scores.metric)),
                Cell(str(len(scores.runs))),
                score_cell(scores, _share(scores.share("unanswered"))),
            ]

        notes = [
            f"Best@{BEST_OF} picks among the first {BEST_OF} seeds, on the test set. The mean, "
            "its standard deviation and the median are over all seeds. A failed run ranks last "
            "and leaves no mean."
        ]
        if not self.has_rivals:
            notes.append("No task has runs of two models. Run one suite with another --model.")
        elif not self.standings:
            notes.append("No task has runs of every model. For mean ranks, choose some by --model.")
        columns = ["Model", f"Best@{BEST_OF}", "Mean", "Median", "Seeds", "Unanswered"]
        return Table("Quality", columns, self._sections(row), notes)

    def _spending(self) -> Table:
        def row(label: str, scores: Scores) -> list[Cell]:
            texts = Bill.of(scores.runs).texts()
            return [Cell(label), *(score_cell(scores, text) for text in texts)]

        notes = [
            "Means for one run, with any calls for --curves. Failed replies could not be read, "
            "were cut off or were refused; most are asked again. A dash is an unknown price. Time "
            "is by the clock, so it includes waiting for the runs beside it."
        ]
        return Table("Spending", ["Model", *Bill.COLUMNS], self._sections(row), notes)

    def _sections(self, row: Callable[[str, Scores], list[Cell]]) -> list[Section]:
        return [
            Section([row(*entry) for entry in contest.scores.items()], contest.title)
            for contest in self.contests
        ]

    def _differences(self) -> Table:
        def row(duel: Duel) -> list[Cell]:
            verdict = {duel.first: "better", duel.second: "worse", None: CANT_TELL}[duel.winner]
            name = Cell(duel.first, f"against {duel.second}")
            return [name, *duel.paired.cells(duel.p), Cell(verdict, duel.paired.obstacle)]

        sections = [Section(list(map(row, each.duels)), each.title) for each in self.contests]
        note = "The correction is over the pairs of one task. More --seeds narrow an interval."
        columns = ["Models", *COLUMNS, "Verdict"]
        return Table("Differences", columns, sections, [RULE, note])

    def _ranks(self) -> Table:
        record: Counter[tuple[str, str]] = Counter()
        ranked = set(self.ranked)
        for duel in (duel for contest, _ in self.shared for duel in contest.duels):
            for label in (duel.first, duel.second) if ranked >= {duel.first, duel.second} else ():
                record[label, {label: "Better", None: "Can't tell"}.get(duel.winner, "Worse")] += 1
        outcomes = ["Better", "Can't tell", "Worse"]
        rows = [
            [
                Cell(standing.label),
                Cell(f"{standing.rank:.2f}", runs=self._ranked_runs(standing.label)),
                *(Cell(str(record[standing.label, outcome])) for outcome in outcomes),
                *map(Cell, standing.bill.texts()[-2:]),
            ]
            for standing in self.standings
        ]
        tasks = counted(len({contest.arm.task.name for contest, _ in self.shared}), "task")
        note = (
            f"By median, over the {tasks} and the seeds that all these models have run. A mean "
            "rank describes and is no test: the counts are the verdicts under Differences."
        )
        columns = ["Model", "Mean rank ↓", *outcomes, *Bill.COLUMNS[-2:]]
        return Table("Mean rank", columns, [Section(rows)], [note])

    def _ranked_runs(self, label: str) -> tuple[str, ...]:
        return tuple(run.id for contest, _ in self.shared for run in contest.scores[label].runs)

    def figures(self) -> Iterator[Figure]:
        bills = [standing.bill for standing in self.standings]
        panels = [
            Panel(
                [Points([x], [s.rank], s.label) for s in self.standings if (x := measure(s.bill))],
                x_label=name,
                y_label="Mean rank (1 is best)",
                log_x=True,
                y_range=(len(bills) + 0.3, 0.7),
            )
            for name, measure in MEASURES.items()
        ]
        note = "Means for one run. A model that is free, or has no known price, shows no cost."
        yield Figure("Quality against cost", panels, notes=[note])
        panels = [_quality_panel(contest) for contest in self.contests[:PANELS] if self.has_rivals]
        notes = ["Tokens stand for cost where a model is free or has no known price."]
        if len(self.contests) > PANELS:
            notes.append(f"The first {PANELS} tasks. Choose others with --suite or --task.")
        yield Figure("Quality against cost, by task", panels, notes=notes)


def _quality_panel(contest: Contest) -> Panel:
    metric = contest.arm.task.metric
    bills = {label: Bill.of(scores.runs) for label, scores in contest.scores.items()}
    name, measure = next(
        (item for item in MEASURES.items() if all(map(item[1], bills.values()))),
        ("Seconds", MEASURES["Seconds"]),
    )
    marks = [
        Points([measure(bills[label]) or 0], [scores.median], label)
        for label, scores in contest.scores.items()
    ]
    title = contest.title.partition(") ")[2]
    y_label = f"Median {metric.title} {arrow(metric)}"
    return Panel(marks, title, name, y_label, True, metric.heavy_tailed, metric.is_percent)


def _spread(scores: Scores) -> str:
    if scores.failed:
        return f"{scores.failed} of {len(scores.runs)}"
    return "" if scores.spread is None else f"± {precise(scores.spread, scores.metric)}"


def _share(share: float | None) -> str:
    return DASH if share is None else percent(share)
