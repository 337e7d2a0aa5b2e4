"""Which runs are set against each other: models with one method, or methods with one model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import Any

from vmlbench.analysis.board import Board
from vmlbench.analysis.chance import ALPHA
from vmlbench.analysis.correction import corrected
from vmlbench.analysis.paired import Paired
from vmlbench.analysis.scores import Scores
from vmlbench.store.records import models_label, settings_label
from vmlbench.suite import Arm
from vmlbench.task import Task

ALL_PAIRS_UP_TO = 6  # Sides. Beyond it, each is set against the first.
TERMS = ("test_size", "fair", "trials")  # Methods that differ in these did not take one test.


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

    @property
    def reason(self) -> str:
        """Why the runs can't tell, or what would help."""
        return "" if self.outcome(self.sides[0]) else self.paired.obstacle or self.paired.remedy()


@dataclass(frozen=True)
class Side:
    label: str
    scores: Scores
    is_plain: bool  # It doesn't depart from the protocol.
    name: str  # For a model, its label without the departures.

    @property
    def departures(self) -> str:
        return self.label.removeprefix(self.name)


@dataclass(frozen=True, eq=False)
class Contest:
    task: Task[Any]
    common: str  # The method or the model that all the sides have.
    sides: Sequence[Side]

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.task.name, self.common)))

    @cached_property
    def scores(self) -> dict[str, Scores]:
        return {side.label: side.scores for side in self.sides}

    @cached_property
    def duels(self) -> list[Duel]:
        """Corrected over this contest alone. `Comparison.duels` also corrects over the tasks."""
        first, *others = labels = list(self.scores)
        sides = [(other, first) for other in others]
        if len(labels) <= ALL_PAIRS_UP_TO:
            sides = list(combinations(labels, 2))
        pairs = [Paired.of(self.scores[a], self.scores[b]) for a, b in sides]
        return [*map(Duel, sides, pairs, corrected([(paired, 0) for paired in pairs]))]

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


def of_models(board: Board, arms: Sequence[Arm], order: Sequence[str] = ()) -> Iterator[Contest]:
    """One for each arm. `order` names models, and those it leaves out follow alphabetically."""
    for arm in _distinct(arms):
        entrants = [entrant for entrant in board.entrants([arm]) if entrant.models]
        sides = [
            Side(e.label, board.all_scores(arm, e), not e.departures, models_label(e.models))
            for e in entrants
        ]
        sides.sort(key=lambda side: [not side.scores.runs[0].uses_any([name]) for name in order])
        if sides:
            yield Contest(arm.task, _labelled(arm.method.name, arm.variant({})), sides)


def of_methods(board: Board, arms: Sequence[Arm], order: Sequence[str] = ()) -> Iterator[Contest]:
    """One for each task and model, with the methods that need no model in each of them."""
    tasks, seen = {arm.task.name: arm.task for arm in arms}, set()
    tests = defaultdict(list)
    for arm in _distinct(arms):
        for entrant in board.entrants([arm]):
            scores = board.all_scores(arm, entrant)
            if (first := scores.runs[0]) not in seen:  # A shortened arm's runs lie under two.
                seen.add(first)
                own = first.manifest.variant | dict(entrant.departures)
                terms = settings_label({key: own.pop(key) for key in TERMS if key in own})
                label = _labelled(arm.method.name, own)
                side = Side(label, scores, not own, label)
                tests[arm.task.name, terms].append((frozenset(entrant.models.items()), side))
    for name, terms in sorted(tests, key=lambda test: ([*tasks].index(test[0]), test[1])):
        casts = {cast for cast, _ in tests[name, terms]}
        for cast in sorted((c for c in casts if not any(c < other for other in casts)), key=sorted):
            common = models_label(dict(cast)) + (f" [{terms}]" if terms else "")
            sides = [side for its, side in tests[name, terms] if its <= cast]
            yield Contest(tasks[name], common.strip(), sorted(sides, key=partial(_place, order)))


def _place(order: Sequence[str], side: Side) -> tuple[object, ...]:
    """The methods in `order` come first, and then those with a model and the fewest changes."""
    manifest = side.scores.runs[0].manifest
    return [manifest.method != name for name in order], not manifest.models, len(manifest.variant)


def _distinct(arms: Sequence[Arm]) -> list[Arm]:
    return list({arm.key: arm for arm in arms}.values())


def _labelled(method: str, settings: dict[str, Any]) -> str:
    return f"{method} [{settings_label(settings)}]" if settings else method
