"""Attention for the tokens of many calls, packed into one sequence.

Calls that share a prefix form a group. The group's keys and values are read from the cache once,
and a mask keeps each token to its own ancestors.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from vmlbench.backends.embedded.engine import Indices

NAME = "vmlbench_packed"


class Span(NamedTuple):
    """The tokens of one call that a step computes: those of `path` from `start` on."""

    path: Indices
    start: int

    @property
    def slots(self) -> Indices:
        return self.path[self.start :]


@dataclass
class Group:
    spans: list[Span]
    queries: int
    keys: int

    def cost(self, device: torch.device) -> int:
        """A model of the time taken, in products of one query and one key."""
        overhead, reading = (4_000, 24) if device.type == "cpu" else (2_000_000, 200)
        return overhead + self.keys * (reading + self.queries)


class Store:
    """The keys and values of every layer, by slot."""

    def __init__(self, config: Any, size: float, like: Tensor) -> None:
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", None) or (
            config.hidden_size // config.num_attention_heads
        )
        layers = config.num_hidden_layers
        slot_size = layers * 2 * heads * width * like.element_size()
        self.capacity: int = min(int(size / slot_size), 2**19)
        self.layers = [like.new_empty(self.capacity, 2, heads, width) for _ in range(layers)]
        self.scratch = torch.empty_like(self.layers[0])  # Reused, as fresh pages are slow.


class Batch:
    """The layout of one forward pass."""

    def __init__(self, store: Store, spans: list[Span]) -> None:
        self._store = store
        self._device = store.scratch.device
        self._groups = _group(spans, self._device)
        ordered = [span for group in self._groups for span in group.spans]
        self.slots = np.concatenate([span.slots for span in ordered])
        self.positions = np.concatenate([np.arange(s.start, len(s.path)) for s in ordered])
        self._written = torch.from_numpy(self.slots).to(self._device)
        self._views: dict[tuple[int, int | None], list[tuple[Tensor, Tensor]]] = {}

    def attend(
        self,
        layer: int,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float,
        window: int | None,
    ) -> Tensor:
        """Take tensors of shape (tokens, heads, width), and return one."""
        cache = self._store.layers[layer]
        cache.index_copy_(0, self._written, torch.stack([key, value], 1))
        heads, width = key.shape[1:]
        repeats = query.shape[1] // heads
        if (repeats, window) not in self._views:
            self._views[repeats, window] = [self._view(g, repeats, window) for g in self._groups]
        # Query heads that share a key head are laid out as further queries of that head.
        folded = query.unflatten(1, (heads, repeats)).transpose(0, 1).reshape(1, heads, -1, width)
        parts = folded.split([group.queries * repeats for group in self._groups], 2)
        outputs = []
        for part, (slots, mask) in zip(parts, self._views[repeats, window], strict=True):
            seen = torch.index_select(cache, 0, slots, out=self._store.scratch[: len(slots)])
            keys, values = seen.permute(1, 2, 0, 3).split(1)
            outputs.append(scaled_dot_product_attention(part, keys, values, mask, scale=scale))
        output = torch.cat(outputs, 2).reshape(heads, -1, repeats, width)
        return output.transpose(0, 1).flatten(1, 2)

    def _view(self, group: Group, repeats: int, window: int | None) -> tuple[Tensor, Tensor]:
        """The slots that a group reads, and its mask over them."""
        column = np.zeros(self._store.capacity, np.int32)
        for span in group.spans:
            column[span.path] = 1
        slots = np.flatnonzero(column)
        column[slots] = np.arange(len(slots))
        visible = np.zeros((group.queries, len(slots)), bool)
        top = 0
        for path, start in group.spans:
            band = np.tri(len(path) - start, len(path), start, bool)
            if window:
                band &= ~np.tri(len(path) - start, len(path), start - window, bool)
            visible[top : top + len(band), column[path]] = band
            top += len(band)
        mask = torch.where(torch.from_numpy(visible).to(self._device), 0.0, -torch.inf)
        mask = mask.to(self._store.scratch.dtype).repeat_interleave(repeats, 0)
        return torch.from_numpy(slots).to(self._device), mask


def _group(spans: list[Span], device: torch.device) -> list[Group]:
    """Walk the spans in the tree's order, and join each to the last group where that is cheaper."""
    groups: list[Group] = []
    for span in sorted(spans, key=lambda span: span.path.tobytes()):
        alone = Group([span], len(span.slots), len(span.path))
        if groups:
            last = groups[-1]
            previous = last.spans[-1].path[: len(span.path)]
            shared = int(np.count_nonzero(previous == span.path[: len(previous)]))
            joined = Group(
                [*last.spans, span], last.queries + alone.queries, last.keys + alone.keys - shared
            )
            if joined.cost(device) <= last.cost(device) + alone.cost(device):
                groups[-1] = joined
                continue
        groups.append(alone)
    return groups


def _forward(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packed: Batch,
    scaling: float,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
    return packed.attend(module.layer_idx, query, key, value, scaling, sliding_window)[None], None


AttentionInterface.register(NAME, _forward)
