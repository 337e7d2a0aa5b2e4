"""Models or methods side by side, over all their tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from vmlbench.analysis.contests import Contest, Duel
from vmlbench.analysis.rivalries import Rivalry, rivalries
from vmlbench.analysis.spending import Bill

Subject = Literal["model", "method"]


@dataclass(frozen=True)
class Standing:
    label: str
    rank: float
    bill: Bill
    runs: tuple[str, ...]
    record: Counter[int]  # How many duels with ranked sides it won (1), lost (-1) or neither.


class Comparison:
    def __init__(self, subject: Subject, contests: Iterable[Contest]) -> None:
        self.subject, self.contests = subject, list(contests)
        plain = {side.label for each in self.contests for side in each.sides if side.is_plain}
        self.contests = [each for each in self.contests if len(each.scores) > 1] or self.contests
        labels = {label for contest in self.contests for label in contest.scores}
        self.ranked = sorted(labels & plain if len(labels & plain) > 1 else labels)

    @property
    def has_rivals(self) -> bool:
        return any(len(contest.scores) > 1 for contest in self.contests)

    @cached_property
    def rivalries(self) -> list[Rivalry]:
        return list(rivalries(self.contests))

    @cached_property
    def duels(self) -> dict[Contest, list[Duel]]:
        """Each contest's, with the p-values that the answer for their pair rests on."""
        meetings = (meeting for each in self.rivalries for meeting in each.meetings)
        final = {(each.contest, each.duel.sides): each.duel for each in meetings}
        return {each: [final[each, duel.sides] for duel in each.duels] for each in self.contests}

    @cached_property
    def shared(self) -> list[tuple[Contest, dict[str, float]]]:
        """The contests that all the ranked sides have run, with their ranks."""
        ranked = ((contest, contest.ranks(self.ranked)) for contest in self.contests)
        return [(contest, ranks) for contest, ranks in ranked if len(ranks) > 1]

    @cached_property
    def standings(self) -> list[Standing]:
        """Each task counts once, however many contests it has."""
        by_task = defaultdict(list)
        for contest, ranks in self.shared:
            by_task[contest.task.name].append(ranks)
        every = (duel for contest, _ in self.shared for duel in self.duels[contest])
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
