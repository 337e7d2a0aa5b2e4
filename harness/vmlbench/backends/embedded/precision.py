"""The device and the precision that a model gets. Planning asks, so torch loads only for a GPU."""

from ctypes.util import find_library
from functools import cache
from importlib.metadata import version
from platform import system
from typing import NamedTuple

from vmlbench.backends.embedded.checkpoint import ARCHITECTURES, Checkpoint
from vmlbench.backends.embedded.options import Options
from vmlbench.errors import UsageError


class Placement(NamedTuple):
    device: str
    dtype: str


def place(checkpoint: Checkpoint, options: Options) -> Placement:
    """Resolve `auto` to the best device, and to the dtype that is fastest there."""
    if options.dtype == "int8":
        if options.device not in ("auto", "cpu") or checkpoint.architecture not in ARCHITECTURES:
            raise UsageError(
                f"int8 runs on the CPU, for {', '.join(ARCHITECTURES)}. Leave out the option dtype."
            )
        return Placement("cpu", "int8")
    device = _best_device() if options.device == "auto" else options.device
    if options.dtype != "auto":
        return Placement(device, options.dtype)
    if device == "cpu" and checkpoint.architecture in ARCHITECTURES:
        return Placement(device, "int8")
    import torch

    if device == "cpu":  # Other CPUs emulate bfloat16, more slowly than they do float32.
        is_fast = torch.cpu._is_avx512_bf16_supported()
        return Placement(device, "bfloat16" if is_fast else "float32")
    is_old = device != "mps" and torch.cuda.get_device_capability(device)[0] < 8
    return Placement(device, "float16" if is_old else "bfloat16")


@cache
def _best_device() -> str:
    has_driver = find_library("cuda") or find_library("nvcuda") or "rocm" in version("torch")
    if not (has_driver or system() == "Darwin"):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
