"""Which slot of the cache holds which token. Sequences that start alike share their slots."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Path = NDArray[np.int64]  # The slots of a sequence's tokens.
EMPTY: Path = np.empty(0, np.int64)
_ROOT = -1


class Span(NamedTuple):
    """Tokens of one call that a step computes: those of `path` from `start` on."""

    path: Path
    start: int


class PrefixTree:
    """A trie with a node per token. A path stays after its release until its room is needed."""

    def __init__(self, capacity: int) -> None:
        self.room = capacity  # The number of slots that no one holds.
        self._children: dict[tuple[int, Hashable], int] = {}  # (parent's slot, token) to slot
        self._edges: dict[int, tuple[int, Hashable]] = {}  # The inverse.
        self._free = list(reversed(range(capacity)))
        self._holders = np.zeros(capacity, np.int64)
        self._released = np.zeros(capacity, np.int64)  # Later for a parent than for its child.
        self._clock = 0

    def follow(self, path: Path, tokens: Sequence[Hashable]) -> Path:
        """Extend a held path by as many of `tokens` as are there already."""
        slot = int(path[-1]) if len(path) else _ROOT
        found = []
        for token in tokens:
            if (slot, token) not in self._children:
                break
            slot = self._children[slot, token]
            found.append(slot)
        return self._hold(path, found)

    def grow(self, path: Path, tokens: Sequence[Hashable]) -> Path:
        """Extend a held path by new tokens, for which there must be room."""
        if len(self._free) < len(tokens):
            self._evict(len(tokens) + len(self._holders) // 16)
        slot = int(path[-1]) if len(path) else _ROOT
        made = []
        for token in tokens:
            edge, slot = (slot, token), self._free.pop()
            self._children[edge], self._edges[slot] = slot, edge
            made.append(slot)
        return self._hold(path, made)

    def release(self, path: Path, keep: int = 0) -> Path:
        """Let go of all but the start of a path."""
        tail = path[keep:]
        self._holders[tail] -= 1
        self.room += int(np.count_nonzero(self._holders[tail] == 0))
        self._clock += len(tail)
        self._released[tail] = self._clock - np.arange(len(tail))
        return path[:keep]

    def _hold(self, path: Path, slots: list[int]) -> Path:
        if not slots:
            return path
        added = np.array(slots)
        self.room -= int(np.count_nonzero(self._holders[added] == 0))
        self._holders[added] += 1
        return np.concatenate([path, added])

    def _evict(self, count: int) -> None:
        """Free the slots that were released longest ago, which puts leaves first."""
        used = np.fromiter(self._edges, np.int64)
        idle = used[self._holders[used] == 0]
        for slot in idle[np.argsort(self._released[idle])[:count]].tolist():
            del self._children[self._edges.pop(slot)]
            self._free.append(slot)
        self._free.sort(reverse=True)  # Slots in a row are read up to twice as fast.
