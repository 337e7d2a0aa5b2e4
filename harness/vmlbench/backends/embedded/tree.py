"""Which slot of the cache holds which token. Sequences that start alike share their slots."""

import numpy as np

from vmlbench.backends.embedded.engine import Indices

ROOT = -1


class PrefixTree:
    """A trie with a node per token. A path stays after its release until its room is needed."""

    def __init__(self, capacity: int) -> None:
        self._children: dict[tuple[int, int], int] = {}  # (parent's slot, token) to slot
        self._edges: dict[int, tuple[int, int]] = {}  # The inverse.
        self._free = list(reversed(range(capacity)))
        self._holders = np.zeros(capacity, np.int64)
        self._released = np.zeros(capacity, np.int64)  # Always later for a parent than its child.
        self._clock = 0

    @property
    def room(self) -> int:
        """The number of slots that no one holds."""
        return len(self._holders) - int(np.count_nonzero(self._holders))

    def follow(self, path: Indices, tokens: list[int]) -> Indices:
        """Extend a held path by as many of `tokens` as are there already."""
        slot = int(path[-1]) if len(path) else ROOT
        found = []
        for token in tokens:
            if (slot, token) not in self._children:
                break
            slot = self._children[slot, token]
            found.append(slot)
        return self._hold(path, found)

    def grow(self, path: Indices, tokens: list[int]) -> Indices:
        """Extend a held path by new tokens, for which there must be room."""
        if len(self._free) < len(tokens):
            self._evict(len(tokens) + len(self._holders) // 32)
        slot = int(path[-1]) if len(path) else ROOT
        made = []
        for token in tokens:
            edge, slot = (slot, token), self._free.pop()
            self._children[edge], self._edges[slot] = slot, edge
            made.append(slot)
        return self._hold(path, made)

    def release(self, path: Indices) -> None:
        self._holders[path] -= 1
        self._clock += len(path)
        self._released[path] = self._clock - np.arange(len(path))

    def _hold(self, path: Indices, slots: list[int]) -> Indices:
        if not slots:
            return path
        self._holders[slots] += 1
        return np.concatenate([path, slots])

    def _evict(self, count: int) -> None:
        """Free the slots that were released longest ago, which puts leaves first."""
        used = np.fromiter(self._edges, np.int64)
        idle = used[self._holders[used] == 0]
        for slot in idle[np.argsort(self._released[idle])[:count]].tolist():
            del self._children[self._edges.pop(slot)]
            self._free.append(slot)
