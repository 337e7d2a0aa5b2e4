"""Tables that hold every model, and that any method or task can join."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.reporting.table import Table
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm


@dataclass(frozen=True)
class Entry:
    """An arm as a table names it. Entries with one label on several tasks share a row."""

    label: str
    arm: Arm
    prefix: str = ""  # Of its metrics' names.

    @property
    def has_model(self) -> bool:
        return bool(self.arm.method.templates())

    def scores(self, board: Board, entrant: Entrant) -> Scores:
        return replace(board.scores(self.arm, entrant), prefix=self.prefix)

    def label_for(self, runs: Sequence[StoredRun]) -> str:
        """A label may name a setting, as in `by {ranking}`. Fill in what these runs had."""
        settings = [run.manifest.settings for run in runs] or [self.arm.settings]

        def values(key: re.Match[str]) -> str:
            found = {str(each.get(key[1], key[0])).replace("_", " ") for each in settings}
            return " or ".join(sorted(found))

        return re.sub(r"\{(\w+)\}", values, self.label)


@dataclass(frozen=True)
class Layout:
    """One of a suite's `tables`. `vmlbench table` finds it by name, and may change its entries."""

    name: str
    entries: Sequence[Entry]
    draw: Callable[[Board, Sequence[Entry]], Table]

    def __call__(self, board: Board) -> Iterator[Table]:
        if board.entrants([entry.arm for entry in self.entries]):
            yield replace(self.draw(board, self.entries), name=self.name)


def grouped(entries: Iterable[Entry], key: Callable[[Entry], str]) -> dict[str, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return dict(groups)


def by_label(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    return grouped(entries, lambda entry: entry.label)


def by_task(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    return grouped(entries, lambda entry: entry.arm.task.name)


def rows_for(
    board: Board, groups: Iterable[Sequence[Entry]], others: Sequence[Entry] = ()
) -> list[tuple[Entrant, Sequence[Entry]]]:
    """Pair each group with each entrant that ran it: by model, and those with none last.

    A model that ran only other groups gets an empty row, which names what is missing. If no
    model ran any, those that ran `others` do.
    """
    groups = list(groups)

    def models_of(entries: Iterable[Entry]) -> list[Entrant]:
        return board.entrants([entry.arm for entry in entries if entry.has_model])

    everyone = models_of(entry for group in groups for entry in group) or models_of(others)
    rows = []
    for group in groups:
        entrants = board.entrants([entry.arm for entry in group])
        for entrant in everyone or [Entrant({}, {}, {})]:
            own = _as_for(group, entrant)
            if not any(_stands_for(each, own) for each in entrants):
                entrants.append(own)
        rows += [(entrant, group) for entrant in entrants]
    return sorted(rows, key=lambda row: (not row[0].models, sorted(row[0].models.items())[:1]))


def _as_for(group: Sequence[Entry], entrant: Entrant) -> Entrant:
    """Keep what bears on the group: its methods' settings, and the models if they use any."""
    keys = {key for entry in group for key in entry.arm.settings}
    departures = {key: value for key, value in entrant.departures.items() if key in keys}
    if any(entry.has_model for entry in group):
        return replace(entrant, departures=departures)
    return Entrant({}, {}, departures)


def _stands_for(one: Entrant, other: Entrant) -> bool:
    """A method with fewer roles has fewer of the same models."""
    fewer, more = sorted((one.models, other.models), key=len)
    return fewer.items() <= more.items() and bool(fewer) == bool(more)
