"""Faster arithmetic for CPUs that multiply bfloat16 natively."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

_onednn = torch.ops.mkldnn
FEW_QUERIES = 4  # For so few, summing the values where they lie is faster than copying them.


def has_fast_bfloat16() -> bool:
    """Other CPUs emulate it, more slowly than they do float32."""
    return torch.cpu._is_avx512_bf16_supported()


def applies(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype == torch.bfloat16 and has_fast_bfloat16()


class PackedLinear(nn.Module):
    """A linear layer whose weights are laid out for oneDNN once, rather than at every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = _onednn._reorder_linear_weight(linear.weight.detach(), 64), linear.bias

    def forward(self, states: Tensor) -> Any:
        return _onednn._linear_pointwise(states, *self.packed, "none", [], "")


class FusedMlp(nn.Module):
    """down(silu(gate(x)) * up(x)), with the elementwise steps done inside the products."""

    def __init__(self, mlp: Any) -> None:
        super().__init__()
        self.gate, self.up, self.down = map(
            PackedLinear, (mlp.gate_proj, mlp.up_proj, mlp.down_proj)
        )

    def forward(self, states: Tensor) -> Any:
        gate = _onednn._linear_pointwise(states, *self.gate.packed, "swish", [], "")
        return self.down(_onednn._linear_pointwise.binary(states, gate, *self.up.packed, "mul"))


def is_gated_mlp(module: Any) -> bool:
    return hasattr(module, "gate_proj") and "SiLU" in type(module.act_fn).__name__


def keep_freed_memory() -> None:
    """Once glibc has freed so large a block, it reuses smaller ones and maps no new pages."""
    torch.empty(31 << 20, dtype=torch.uint8)


def pack(module: nn.Module) -> None:
    """Replace a module's layers, in place, by the ones above."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, PackedLinear(child))
        elif is_gated_mlp(child):
            setattr(module, name, FusedMlp(child))
        else:
            pack(child)


def attend(
    query: Tensor, cache: Tensor, rows: Tensor, scratch: Tensor, mask: Tensor, scale: float
) -> Tensor:
    """Attention on (heads, tokens, width). oneDNN's products outrun torch's fused kernel.

    `rows` index the keys and then the values in `cache`, and `scratch` has room for them.
    """
    heads, queries, width = query.shape
    key_rows, value_rows = rows.chunk(2)

    def read(index: Tensor) -> Tensor:
        return torch.index_select(cache, 0, index, out=scratch[: len(index)]).view(heads, -1, width)

    scores = torch.baddbmm(mask, query.contiguous(), read(key_rows).mT, alpha=scale)
    weights = torch.softmax(scores, -1, out=scores)
    if queries > FEW_QUERIES:
        return torch.bmm(weights, read(value_rows))
    bags = value_rows.view(heads, 1, -1).expand_as(weights).flatten(0, 1)
    sums = embedding_bag(bags, cache, mode="sum", per_sample_weights=weights.flatten(0, 1))
    return sums.view(heads, queries, width)
