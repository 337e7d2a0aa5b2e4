"""Faster arithmetic for CPUs that multiply bfloat16 natively."""

from typing import Any

import torch
from torch import Tensor, nn

_onednn = torch.ops.mkldnn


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


def keep_freed_memory() -> None:
    """Once glibc has freed so large a block, it reuses smaller ones and maps no new pages."""
    torch.empty(31 << 20, dtype=torch.uint8)


def pack(module: nn.Module) -> None:
    """Replace a module's layers, in place, by the ones above."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, PackedLinear(child))
        elif hasattr(child, "gate_proj") and "SiLU" in type(child.act_fn).__name__:
            setattr(module, name, FusedMlp(child))
        else:
            pack(child)


def attend(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float) -> Tensor:
    """Attention on (heads, tokens, width). oneDNN's products outrun torch's fused kernel."""
    scores = torch.baddbmm(mask, query.contiguous(), keys.mT, alpha=scale)
    return torch.bmm(torch.softmax(scores, -1, out=scores), values)
