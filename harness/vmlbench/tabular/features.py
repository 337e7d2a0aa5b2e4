"""Rows as numbers, for the classical controls. All of it is learned from training rows alone."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from statistics import median

from vmlbench.tabular.schema import Column
from vmlbench.tabular.values import Value

MAX_TERMS = 200  # For each column.
Encoder = Callable[[Value], list[float]]


def row_encoder(
    columns: Sequence[Column], train: Sequence[Sequence[Value]]
) -> Callable[[Sequence[Value]], tuple[float, ...]]:
    """Free text alone gets no numbers, since the controls read such text themselves."""
    pairs = list(zip(columns, zip(*train, strict=True), strict=True))
    if all(column.kind == "text" and not _is_category(values) for column, values in pairs):
        return lambda row: ()
    encoders = [_terms(seen) if c.kind == "text" else _quantity(seen) for c, seen in pairs]
    return lambda row: tuple(
        number for encode, value in zip(encoders, row, strict=True) for number in encode(value)
    )


def _is_category(values: Sequence[Value]) -> bool:
    return len(set(values)) <= len(values) / 2


def _quantity(seen: Sequence[Value]) -> Encoder:
    """A number, or a date's day. A missing one is the median."""

    def size(value: int | float | str) -> float:
        return float(datetime.fromisoformat(value).toordinal() if isinstance(value, str) else value)

    middle = median([size(value) for value in seen if value is not None] or [0.0])
    return lambda value: [middle if value is None else size(value)]


def _terms(seen: Sequence[Value]) -> Encoder:
    """A flag for each common category, or for each common word of free text."""
    category = _is_category(seen)

    def terms(value: Value) -> set[str]:
        text = str(value or "").casefold()
        return {text} if category else set(re.findall(r"\w+", text))

    counts = Counter(term for value in seen for term in terms(value))
    common = sorted(counts, key=lambda term: (-counts[term], term))[:MAX_TERMS]

    def encode(value: Value) -> list[float]:
        present = terms(value)
        return [float(term in present) for term in common]

    return encode
