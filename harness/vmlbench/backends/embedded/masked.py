"""Attention on torch's kernels, in the model's own dtype and on any device.

Calls that share a prefix form a group. The group's keys and values are read from the cache once,
and a mask keeps each token to its own ancestors.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from vmlbench.backends.embedded import kernels
from vmlbench.backends.embedded.attention import Batch, Costs, Store
from vmlbench.backends.embedded.grouping import Group, Tuning, form_groups
from vmlbench.backends.embedded.tree import Span

CPU = Costs(256, 20, 1), Tuning(group_queries=64, group_cost=3_000, key_cost=16)
GPU = Costs(2048, 256, 1), Tuning(group_queries=2048, group_cost=10**7, key_cost=200)


class MaskedStore(Store):
    def __init__(self, config: Any, size: float, like: Tensor) -> None:
        super().__init__(config, size, like)
        self.costs, self._tuning = CPU if like.is_cpu else GPU
        # Qwen2's keys have large biases, so its scores can't be rounded to bfloat16.
        may_round = config.model_type != "qwen2"
        self.attend = kernels.attend if may_round and kernels.applies(like) else attend
        self.scratch = like.new_empty(0, self.layers[0].shape[1])  # Fresh pages would be slow.

    def batch(self, spans: list[Span]) -> Batch:
        return MaskedBatch(self, form_groups(spans, self._tuning))


class MaskedBatch(Batch):
    def __init__(self, store: MaskedStore, groups: list[Group]) -> None:
        super().__init__(store, [span for group in groups for span in group.spans])
        self._store = store
        self._groups = groups
        self._read = [store.index(group.slots()) for group in groups]
        longest = max(map(len, self._read))
        if len(store.scratch) < longest:
            store.scratch = store.scratch.new_empty(2 * longest, store.scratch.shape[1])
        self._masks: dict[int | None, list[Tensor]] = {}  # By sliding window.

    def attend(self, cache: Tensor, query: Tensor, scale: float, window: int | None) -> Tensor:
        heads, width = len(cache) // (2 * self._store.capacity), cache.shape[1]
        repeats = len(query) // heads
        if window not in self._masks:
            self._masks[window] = [self._mask(group, window, repeats) for group in self._groups]
        # Query heads that share a key head are laid out as further queries of that head.
        folded = query.view(heads, repeats, -1, width).transpose(1, 2).flatten(1, 2)
        parts = torch.split(folded, [group.queries * repeats for group in self._groups], 1)
        outputs = []
        for part, read, mask in zip(parts, self._read, self._masks[window], strict=True):
            outputs.append(self._store.attend(part, cache, read, self._store.scratch, mask, scale))
        return torch.cat(outputs, 1).view(heads, -1, repeats, width).transpose(0, 1).flatten(1, 2)

    def _mask(self, group: Group, window: int | None, repeats: int) -> Tensor:
        like = self._store.scratch
        visible = torch.from_numpy(group.visible(window)).to(like.device)
        return torch.where(visible, 0.0, -torch.inf).to(like.dtype).repeat_interleave(repeats, 0)


def attend(
    query: Tensor, cache: Tensor, rows: Tensor, scratch: Tensor, mask: Tensor, scale: float
) -> Tensor:
    seen = torch.index_select(cache, 0, rows, out=scratch[: len(rows)])
    keys, values = seen.view(2, len(query), -1, query.shape[2])
    return scaled_dot_product_attention(query[None], keys[None], values[None], mask, scale=scale)[0]
