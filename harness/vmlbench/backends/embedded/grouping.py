"""Which tokens of a step attend together, and what each of them may see."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vmlbench.backends.embedded.tree import Path, Span


class Tuning(NamedTuple):
    """What suits a kind of device. Costs are in products of one query and one key."""

    group_queries: int
    group_cost: int
    key_cost: int  # Of reading a key from the cache.


@dataclass
class Group:
    spans: list[Span] = field(default_factory=list)
    shared: list[int] = field(default_factory=list)  # Of each span's path with the one before.
    queries: int = 0
    keys: int = 0

    @property
    def width(self) -> int:
        """Rounded up, because kernels are compiled for each shape."""
        return self.keys + -self.keys % 32

    def slots(self) -> Path:
        """Every slot that the group reads, then some of them again to fill its width."""
        pairs = zip(self.spans, self.shared, strict=True)
        return np.resize(np.concatenate([span.path[shared:] for span, shared in pairs]), self.width)

    def visible(self, window: int | None) -> NDArray[np.bool_]:
        """For each query, which of those slots it attends to."""
        visible = np.zeros((self.queries, self.width), bool)
        columns = np.arange(0)
        top = left = 0
        for (path, start), shared in zip(self.spans, self.shared, strict=True):
            columns = np.concatenate([columns[:shared], left + np.arange(len(path) - shared)])
            band = np.tri(len(path) - start, len(path), start, bool)
            if window:
                band &= ~np.tri(len(band), len(path), start - window, bool)
            visible[top : top + len(band), columns] = band
            top, left = top + len(band), left + len(path) - shared
        return visible


def form_groups(spans: list[Span], tuning: Tuning) -> list[Group]:
    """Walk the spans in the tree's order, and add each to the last group where that is cheaper."""

    def cost(queries: int, keys: int) -> int:
        return tuning.group_cost + keys * (tuning.key_cost + queries)

    size = tuning.group_queries
    pieces = [
        Span(path[: first + size], first)
        for path, start in spans
        for first in range(start, len(path), size)
    ]
    groups: list[Group] = []
    for piece in pieces:
        queries, keys = len(piece.path) - piece.start, len(piece.path)
        group, shared = Group(), 0
        if groups and groups[-1].queries + queries <= size:
            last = groups[-1]
            previous = last.spans[-1].path[:keys]
            common = int(np.count_nonzero(previous == piece.path[: len(previous)]))
            together = cost(last.queries + queries, last.keys + keys - common)
            if together <= cost(last.queries, last.keys) + cost(queries, keys):
                group, shared = groups.pop(), common
        group.spans.append(piece)
        group.shared.append(shared)
        group.queries += queries
        group.keys += keys - shared
        groups.append(group)
    return groups
