"""Attention for the tokens of many calls, packed into one sequence, and the cache that it reads."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface

from vmlbench.backends.embedded.tree import Span

NAME = "vmlbench_packed"
MAX_SLOTS = 500_000


class Costs(NamedTuple):
    """What a pass costs, in units of one token's arithmetic."""

    most: int  # The tokens that a pass takes at most.
    weights: int  # Reading them.
    call: float  # Reading one call's keys and values.


class Store(ABC):
    """The keys and values of every layer, each as (key heads then value heads, slot, width)."""

    costs: Costs
    torch_threads: int | None = None  # A limit on them during a pass.

    def __init__(self, config: Any, size: float, like: Tensor) -> None:
        heads, layers = 2 * config.num_key_value_heads, config.num_hidden_layers
        width = getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads
        self.capacity = min(int(size / (layers * heads * width * like.element_size())), MAX_SLOTS)
        self.layers = [like.new_empty(heads * self.capacity, width) for _ in range(layers)]
        self._offsets = torch.arange(heads, device=like.device)[:, None] * self.capacity

    @abstractmethod
    def batch(self, spans: list[Span]) -> "Batch":
        """Lay out a pass over these spans, which are in the tree's order."""

    def index(self, slots: np.ndarray) -> Tensor:
        """Where these slots lie in a layer, for every head."""
        return (self._offsets + torch.from_numpy(slots).to(self._offsets.device)).flatten()


class Batch(ABC):
    """The layout of one forward pass."""

    def __init__(self, store: Store, spans: list[Span]) -> None:
        self.slots = np.concatenate([span.path[span.start :] for span in spans])
        self.positions = np.concatenate([np.arange(span.start, len(span.path)) for span in spans])
        self._layers = store.layers
        self._written = store.index(self.slots)

    def write(self, layer: int, new: Tensor) -> Tensor:
        """Store the `new` keys and values, and return the layer's cache."""
        cache = self._layers[layer]
        return cache.index_copy_(0, self._written, new.flatten(0, 1).to(cache.dtype))

    @abstractmethod
    def attend(self, cache: Tensor, query: Tensor, scale: float, window: int | None) -> Tensor:
        """From queries as (heads, tokens, width) to results as (tokens, heads, width)."""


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
    cache = packed.write(module.layer_idx, torch.cat([key[0], value[0]]))
    return packed.attend(cache, query[0], scaling, sliding_window)[None], None


AttentionInterface.register(NAME, _forward)
