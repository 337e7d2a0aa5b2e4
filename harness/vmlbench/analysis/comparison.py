"""Models side by side: quality, what it cost, and which differences the runs can show."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import fmean

from vmlbench.analysis.board import Board
from vmlbench.analysis.paired import ALPHA, Paired, holm
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.spending import Bill
from vmlbench.suite import Arm

ALL_PAIRS_UP_TO = 6  # Models. Beyond it, each is set against the first.


@dataclass(frozen=True)
class Duel:
    sides: tuple[str, str]
    paired: Paired
    p: float | None

    def outcome(self, side: str) -> int:
        """Return 1 if that side is better, -1 if it is worse, and 0 if the runs can't tell."""
        if self.p is None or self.p >= ALPHA:
            return 0
        return 1 if (self.paired.gain > 0) == (side == self.sides[0]) else -1


@dataclass(frozen=True)
class Contest:
    """One arm, with the scores of each model that has run it."""

    arm: Arm
    scores: dict[str, Scores]

    @cached_property
    def duels(self) -> list[Duel]:
        first, *others = labels = list(self.scores)
        sides = [(other, first) for other in others]
        if len(labels) <= ALL_PAIRS_UP_TO:
            sides = list(combinations(labels, 2))
        pairs = [Paired.of(self.scores[a], self.scores[b]) for a, b in sides]
        corrected = holm([None if paired.obstacle else paired.p() for paired in pairs])
        return [Duel(sides[n], pairs[n], p) for n, p in enumerate(corrected)]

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
    runs: tuple[str, ...]
    record: Counter[int]  # How many duels with ranked models it won (1), lost (-1) or neither.


class Comparison:
    def __init__(self, board: Board, arms: Sequence[Arm], order: Sequence[str] = ()) -> None:
        """`order` names models by spec or label. Those it leaves out follow alphabetically."""
        self.contests, plain = [], set()
        for arm in {arm.key: arm for arm in arms}.values():
            entrants = [entrant for entrant in board.entrants([arm]) if entrant.models]
            entrants.sort(
                key=lambda e: [not board.all_seeds(arm, e)[0].uses_any([name]) for name in order]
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
        every = (duel for contest, _ in self.shared for duel in contest.duels)
        duels = [duel for duel in every if set(duel.sides) <= set(self.ranked)]
        standings = [
            Standing(
                label,
                fmean(fmean(ranks[label] for ranks in task) for task in by_task.values()),
                Bill.mean([Bill.of(contest.scores[label].runs) for contest, _ in self.shared]),
                tuple(run.id for contest, _ in self.shared for run in contest.scores[label].runs),
                Counter(duel.outcome(label) for duel in duels if label in duel.sides),
            )
            for label in (self.ranked if by_task else ())
        ]
        return sorted(standings, key=lambda standing: standing.rank)
