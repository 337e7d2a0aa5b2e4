"""Attention for the tokens of many calls, packed into one sequence.

Calls that share a prefix form a group. The group's keys and values are read from the cache once,
and a mask keeps each token to its own ancestors.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from vmlbench.backends.embedded import kernels
from vmlbench.backends.embedded.grouping import Group

NAME = "vmlbench_packed"
MAX_SLOTS = 500_000


class Store:
    """The keys and values of every layer, each as (key heads then value heads, slot, width)."""

    def __init__(self, config: Any, size: float, like: Tensor, is_int8: bool) -> None:
        # Qwen2's keys have large biases, so its scores can't be rounded to bfloat16.
        may_round = config.model_type != "qwen2"
        self.attend = kernels.attend if may_round and kernels.applies(like) else _attend
        if is_int8 and may_round and kernels.has_fast_bfloat16():
            like = like.new_empty(0, dtype=torch.bfloat16)
        heads, layers = 2 * config.num_key_value_heads, config.num_hidden_layers
        width = getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads
        self.capacity = min(int(size / (layers * heads * width * like.element_size())), MAX_SLOTS)
        self.layers = [like.new_empty(heads * self.capacity, width) for _ in range(layers)]
        self.scratch = like.new_empty(0, width)  # Reused, because fresh pages are slow.
        self._offsets = torch.arange(heads, device=like.device)[:, None] * self.capacity

    def index(self, slots: np.ndarray) -> Tensor:
        """Where these slots lie in a layer, for every head."""
        return (self._offsets + torch.from_numpy(slots).to(self.scratch.device)).flatten()


class Batch:
    """The layout of one forward pass."""

    def __init__(self, store: Store, groups: list[Group]) -> None:
        spans = [span for group in groups for span in group.spans]
        self.slots = np.concatenate([span.path[span.start :] for span in spans])
        self.positions = np.concatenate([np.arange(span.start, len(span.path)) for span in spans])
        self._store = store
        self._groups = groups
        self._written = store.index(self.slots)
        self._read = [store.index(group.slots()) for group in groups]
        longest = max(map(len, self._read))
        if len(store.scratch) < longest:
            store.scratch = store.scratch.new_empty(2 * longest, store.scratch.shape[1])
        self._masks: dict[int | None, list[Tensor]] = {}  # By sliding window.

    def attend(
        self, layer: int, query: Tensor, new: Tensor, scale: float, window: int | None
    ) -> Tensor:
        """Store the `new` keys and values, and attend. Tensors are (heads, tokens, width)."""
        cache, scratch = self._store.layers[layer], self._store.scratch
        cache.index_copy_(0, self._written, new.flatten(0, 1).to(cache.dtype))
        heads, width = len(new) // 2, new.shape[2]
        repeats = len(query) // heads
        if window not in self._masks:
            self._masks[window] = [self._mask(group, window, repeats) for group in self._groups]
        # Query heads that share a key head are laid out as further queries of that head.
        folded = query.to(cache.dtype).view(heads, repeats, -1, width).transpose(1, 2).flatten(1, 2)
        parts = torch.split(folded, [group.queries * repeats for group in self._groups], 1)
        outputs = []
        for part, read, mask in zip(parts, self._read, self._masks[window], strict=True):
            outputs.append(self._store.attend(part, cache, read, scratch, mask, scale))
        joined = torch.cat(outputs, 1).to(query.dtype)
        return joined.view(heads, -1, repeats, width).transpose(0, 1).flatten(1, 2)

    def _mask(self, group: Group, window: int | None, repeats: int) -> Tensor:
        like = self._store.scratch
        visible = torch.from_numpy(group.visible(window)).to(like.device)
        return torch.where(visible, 0.0, -torch.inf).to(like.dtype).repeat_interleave(repeats, 0)


def _attend(
    query: Tensor, cache: Tensor, rows: Tensor, scratch: Tensor, mask: Tensor, scale: float
) -> Tensor:
    seen = torch.index_select(cache, 0, rows, out=scratch[: len(rows)])
    keys, values = seen.view(2, len(query), -1, query.shape[2])
    return scaled_dot_product_attention(query[None], keys[None], values[None], mask, scale=scale)[0]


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
    new = torch.cat([key[0], value[0]])
    return packed.attend(module.layer_idx, query[0], new, scaling, sliding_window)[None], None


AttentionInterface.register(NAME, _forward)
