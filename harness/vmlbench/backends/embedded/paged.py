"""Attention beside int8: keys and values in float16, read where they lie by a compiled loop.

torch would first copy each call's keys together, which takes four times as long as using them.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.extending import intrinsic
from torch import Tensor

from vmlbench.backends.embedded import kernels
from vmlbench.backends.embedded.attention import Batch, Costs, Store
from vmlbench.backends.embedded.tree import Span

PRODUCTS_FOR_A_THREAD = 20_000  # Of a query and a key. Fewer take less time than waking one.
_compiled = numba.njit(nogil=True, cache=True, fastmath={"contract", "nsz", "reassoc"})


class PagedStore(Store):
    costs = Costs(256, 20 if kernels.has_fast_bfloat16() else 6, 0.1)
    # Little is left to torch in int8, and each of its small steps would wait for a busy core.
    torch_threads = 1

    def __init__(self, config: Any, size: float) -> None:
        super().__init__(config, size, torch.empty(0, dtype=torch.float16))
        self.threads = torch.get_num_threads()
        self.pool = ThreadPoolExecutor(self.threads, "vmlbench-attention")

    def batch(self, spans: list[Span]) -> Batch:
        return PagedBatch(self, spans)


class PagedBatch(Batch):
    def __init__(self, store: PagedStore, spans: list[Span]) -> None:
        super().__init__(store, spans)
        self._store = store
        self._paths = np.concatenate([span.path for span in spans])
        starts = np.cumsum([0, *(len(span.path) for span in spans[:-1])])
        self._starts = starts.repeat([len(span.path) - span.start for span in spans])

    def attend(self, cache: Tensor, query: Tensor, scale: float, window: int | None) -> Tensor:
        ends = self._starts + self.positions + 1
        starts = np.maximum(self._starts, ends - window) if window else self._starts
        queries = (query * scale).transpose(0, 1).contiguous().numpy()
        bits = cache.numpy().view(np.uint16).reshape(2, -1, self._store.capacity, cache.shape[1])
        result = np.zeros_like(queries)
        products = int((ends - starts).sum()) * len(query)
        shares = min(self._store.threads, 1 + products // PRODUCTS_FOR_A_THREAD)
        work = partial(_attend, queries, bits, self._paths, starts, ends, result, shares)
        others = [self._store.pool.submit(work, share) for share in range(1, shares)]
        work(0)
        for share, other in enumerate(others, 1):
            work(share) if other.cancel() else other.result()  # A busy core holds nothing up.
        return torch.from_numpy(result)


def _widen(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(builder.bitcast(arguments[0], ir.HalfType()), ir.FloatType())

    return numba.float32(bits), emit


_float: Any = intrinsic(_widen)  # Reads 16 bits as a float16, a type that Numba lacks.


@_compiled
def _attend(
    queries: Any,
    bits: Any,
    paths: Any,
    starts: Any,
    ends: Any,
    result: Any,
    shares: int,
    share: int,
) -> None:
    """Do one share of the pairs of a key head and a token."""
    heads, tokens = bits.shape[1], len(queries)
    repeats = queries.shape[1] // heads
    weights = np.empty((repeats, (ends - starts).max() + 3), np.float32)
    for pair in range(share, heads * tokens, shares):
        head, token = divmod(pair, tokens)
        slots = paths[starts[token] : ends[token]]
        first, last = head * repeats, (head + 1) * repeats
        _score(queries[token, first:last], bits[0, head], slots, weights)
        for row in weights:
            _softmax(row[: len(slots)])
            row[len(slots) : len(slots) + 3] = 0
        _sum(weights, bits[1, head], slots, result[token, first:last])


@_compiled
def _four(table: Any, slots: Any, first: int) -> Any:
    """Four rows at a time keep the multipliers busy. The last is repeated to fill up."""
    last = len(slots) - 1
    return (
        table[slots[first]],
        table[slots[min(first + 1, last)]],
        table[slots[min(first + 2, last)]],
        table[slots[min(first + 3, last)]],
    )


@_compiled
def _score(queries: Any, keys: Any, slots: Any, scores: Any) -> None:
    for first in range(0, len(slots), 4):
        a, b, c, d = _four(keys, slots, first)
        for row in range(len(queries)):
            with_a = with_b = with_c = with_d = np.float32(0)
            for i in range(queries.shape[1]):
                with_a += queries[row, i] * _float(a[i])
                with_b += queries[row, i] * _float(b[i])
                with_c += queries[row, i] * _float(c[i])
                with_d += queries[row, i] * _float(d[i])
            for i, score in enumerate((with_a, with_b, with_c, with_d)):
                scores[row, first + i] = score


@_compiled
def _softmax(scores: Any) -> None:
    """exp(x) is exp(x / 64) to the 64th, whose series runs in vectors as `exp` doesn't."""
    one, half, sixth, last = np.float32(1), np.float32(1 / 2), np.float32(1 / 6), np.float32(1 / 24)
    largest, total = scores[0], np.float32(0)
    for i in range(len(scores)):
        largest = max(largest, scores[i])
    for i in range(len(scores)):
        x = max(scores[i] - largest, np.float32(-30)) * np.float32(1 / 64)
        power = one + x * (one + x * (half + x * (sixth + x * last)))
        for _ in range(6):
            power *= power
        scores[i] = power
        total += power
    scores *= one / total


@_compiled
def _sum(weights: Any, values: Any, slots: Any, sums: Any) -> None:
    for first in range(0, len(slots), 4):
        a, b, c, d = _four(values, slots, first)
        for row in range(len(sums)):
            of_a, of_b = weights[row, first], weights[row, first + 1]
            of_c, of_d = weights[row, first + 2], weights[row, first + 3]
            for i in range(sums.shape[1]):
                sums[row, i] += (of_a * _float(a[i]) + of_b * _float(b[i])) + (
                    of_c * _float(c[i]) + of_d * _float(d[i])
                )
