"""One answer for each pair of models or methods, from all the contests in which they met."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vmlbench.analysis.contests import Contest, Duel
from vmlbench.analysis.correction import corrected


@dataclass(frozen=True)
class Meeting:
    contest: Contest
    duel: Duel
    first: str  # The duel's label for the first of the pair.

    @property
    def outcome(self) -> int:
        return self.duel.outcome(self.first)


@dataclass(frozen=True)
class Rivalry:
    names: tuple[str, str]
    meetings: Sequence[Meeting]
    is_even: bool  # Both had the same settings.

    def with_outcome(self, outcome: int) -> list[Meeting]:
        return [meeting for meeting in self.meetings if meeting.outcome == outcome]


def rivalries(contests: Iterable[Contest]) -> Iterator[Rivalry]:
    """A pair's p-values are also corrected over its meetings: many tasks give many chances."""
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    met = defaultdict(list)
    for contest in contests:
        sides = {side.label: side for side in contest.sides}
        for duel in contest.duels:
            one, other = (sides[label] for label in duel.sides)
            names = duel.sides if one.name == other.name else (one.name, other.name)
            pair = pairs.setdefault(frozenset(names), names)
            is_even = one.name == other.name or one.departures == other.departures
            met[pair, is_even].append(Meeting(contest, duel, duel.sides[names.index(pair[0])]))
    for (pair, is_even), meetings in met.items():
        over_tasks = corrected([(each.duel.paired, 0) for each in meetings])
        yield Rivalry(pair, list(map(_at_least, meetings, over_tasks)), is_even)


def _at_least(meeting: Meeting, p: float | None) -> Meeting:
    if p is None or meeting.duel.p is None:
        return meeting
    return replace(meeting, duel=replace(meeting.duel, p=max(p, meeting.duel.p)))
