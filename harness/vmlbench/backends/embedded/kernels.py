"""Faster stand-ins for a model's layers, with the same arithmetic."""

from typing import Any

import torch
from torch import Tensor, nn


class PackedLinear(nn.Module):
    """A linear layer whose weights are laid out for oneDNN once, rather than at every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 64)
        self._bias = linear.bias

    def forward(self, states: Tensor) -> Tensor:
        output: Tensor = torch.ops.mkldnn._linear_pointwise(
            states, self._weight, self._bias, "none", [], ""
        )
        return output


def has_fast_bfloat16() -> bool:
    """Whether this CPU multiplies bfloat16 natively. Others emulate it, slower than float32."""
    return bool(torch.cpu._is_avx512_bf16_supported())


def speed_up(model: Any) -> None:
    if model.device.type == "cpu" and model.dtype == torch.bfloat16 and has_fast_bfloat16():
        for parent in [model, *model.get_decoder().modules()]:
            for name, child in parent.named_children():
                if type(child) is nn.Linear:
                    setattr(parent, name, PackedLinear(child))
