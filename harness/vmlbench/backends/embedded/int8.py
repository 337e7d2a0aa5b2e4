"""Linear layers in 8-bit integers, on ONNX Runtime's CPU kernels.

Weights are scaled by output channel and inputs by token, so a token's result doesn't depend on the
others in its pass. Both are first rotated by Hadamard blocks (as in QuaRot), which spreads their
outliers and leaves the product unchanged.
"""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn.functional import silu

from vmlbench.backends.embedded.kernels import is_gated_mlp
from vmlbench.support.downloads import replacing

LAYOUT = 1  # Of the cached files. Raise it with any change to what `_convert` writes.
GRAPH, WEIGHTS = "linear.onnx", "linear.bin"
BLOCK = 64
# AVX2 adds pairs of products in 16 bits. With the full range of 127 they overflow often enough to
# cost more accuracy than the finer steps gain.
LARGEST_WEIGHT = 96
ROWS_AT_ONCE = 4096  # Bounds the float32 copy of a layer.
PAGE = 65_536  # Tensors that start on a page can be mapped into memory.

_PROGRAM = """
<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
linear (float[tokens, width] states, int64 layer) => (float[tokens, outputs] result)
<float step = {0.007874016}, uint8 middle = {128}, float tiny = {1e-30}, int64[1] last = {-1}>
{
    shape = Shape(states)
    blocks = Reshape(states, block_shape)
    rotated_blocks = MatMul(blocks, rotation)
    rotated = Reshape(rotated_blocks, shape)
    sizes = Abs(rotated)
    largest = ReduceMax(sizes, last)
    scale = Max(largest, tiny)
    scaled = Div(rotated, scale)
    bytes = QuantizeLinear(scaled, step, middle)
    result = Mul(product, scale)
}
"""


class Int8Linear(nn.Module):
    def __init__(self, session: onnxruntime.InferenceSession, number: int, bias: Tensor | None):
        super().__init__()
        self._session, self._number = session, np.array(number)
        self._bias = None if bias is None else bias.detach().float()

    def forward(self, states: Tensor) -> Tensor:
        inputs = {"states": states.flatten(0, -2).contiguous().numpy(), "layer": self._number}
        result = torch.from_numpy(self._session.run(None, inputs)[0])
        if self._bias is not None:
            result += self._bias
        return result.view(*states.shape[:-1], -1)


def quantize(parents: Sequence[nn.Module], cache: Path) -> None:
    """Replace the linear layers that are children of `parents`. `cache` keeps their conversion."""
    places = [
        (parent, name, child)
        for parent in parents
        for name, child in parent.named_children()
        if isinstance(child, nn.Linear)
    ]
    if not (cache / GRAPH).exists():
        _convert([linear.weight.detach() for _, _, linear in places], cache)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Its threads take turns with torch's, so they must not spin between calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # In small pieces, so that a thread on a busy core does fewer of them.
    options.add_session_config_entry("session.dynamic_block_base", "4")
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(cache / GRAPH, options, ["CPUExecutionProvider"])
    for number, (parent, name, linear) in enumerate(places):
        setattr(parent, name, Int8Linear(session, number, linear.bias))
    for mlp in filter(is_gated_mlp, parents):
        mlp.forward = partial(_gate_in_place, mlp.gate_proj, mlp.up_proj, mlp.down_proj)


def _gate_in_place(gate: Any, up: Any, down: Any, states: Tensor) -> Any:
    """glibc would map new pages for each of these wide tensors, in a tenth of a prompt's time."""
    return down(silu(gate(states), inplace=True).mul_(up(states)))


def _convert(weights: Sequence[Tensor], cache: Path) -> None:
    """Write one program for all layers, since each session would start threads of its own."""
    rotation = _hadamard(math.gcd(BLOCK, *(weight.shape[1] for weight in weights)))
    program = onnx.parser.parse_model(_PROGRAM)
    with replacing(cache / WEIGHTS) as scratch, scratch.open("wb") as file:
        layers = [_layer(n, weight, rotation, file) for n, weight in enumerate(weights)]
    choice = _choice(layers, 0)
    choice.node[-1].output[0] = "product"
    scaling = program.graph.node.pop()
    program.graph.node.extend([*choice.node, scaling])
    constants = {"rotation": rotation.numpy(), "block_shape": np.array([-1, len(rotation)])}
    program.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    program.graph.initializer.extend(choice.initializer)
    with replacing(cache / GRAPH) as scratch:
        onnx.save(program, scratch)


def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / math.sqrt(size)


def _layer(number: int, weight: Tensor, rotation: Tensor, file: BinaryIO) -> onnx.GraphProto:
    """Append a layer's weights to `file`, and return the graph that multiplies by them."""
    integers = torch.empty(weight.shape[::-1], dtype=torch.int8)
    scales = torch.empty(len(weight))
    for first in range(0, len(weight), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        rotated = (weight[rows].float().reshape(-1, len(rotation)) @ rotation).view_as(weight[rows])
        scales[rows] = rotated.abs().amax(1).clamp(min=1e-30) / LARGEST_WEIGHT
        integers[:, rows] = rotated.div_(scales[rows, None]).round_().to(torch.int8).T
    stored = [
        _stored(f"weights{number}", integers.numpy(), file),
        _stored(f"scales{number}", scales.numpy(), file),
    ]
    inputs = ["bytes", stored[0].name, "step", stored[1].name, "middle"]
    node = helper.make_node("MatMulIntegerToFloat", inputs, [f"layer{number}"])
    node.domain = "com.microsoft"
    return _branch([node], stored)


def _stored(name: str, array: np.ndarray, file: BinaryIO) -> TensorProto:
    file.write(bytes(-file.tell() % PAGE))
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor = TensorProto(name=name, data_type=kind, dims=array.shape)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in {"location": WEIGHTS, "offset": file.tell(), "length": array.nbytes}.items():
        tensor.external_data.add(key=key, value=str(value))
    file.write(array.data)
    return tensor


def _choice(layers: Sequence[onnx.GraphProto], first: int) -> onnx.GraphProto:
    """Return a graph that finds the input `layer` among `layers` by binary search, and runs it."""
    if len(layers) == 1:
        return layers[0]
    half = len(layers) // 2
    lower, upper = _choice(layers[:half], first), _choice(layers[half:], first + half)
    bound, is_lower, result = (f"{name}{first + half}" for name in ("bound", "is_lower", "chosen"))
    nodes = [
        helper.make_node("Less", ["layer", bound], [is_lower]),
        helper.make_node("If", [is_lower], [result], then_branch=lower, else_branch=upper),
    ]
    return _branch(nodes, [numpy_helper.from_array(np.array(first + half), bound)])


def _branch(nodes: list[onnx.NodeProto], constants: list[TensorProto]) -> onnx.GraphProto:
    result = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
    return helper.make_graph(nodes, result.name, [], [result], constants)
