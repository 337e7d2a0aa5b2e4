"""Rows as numbers, for the classical controls. All of it is learned from training rows alone.

The numbers are part of a task's name, so a change to them or their order loses paid runs.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from vmlbench.tabular.schema import Column
from vmlbench.tabular.values import Value

MAX_TERMS = 200  # For each column.
Rows = Sequence[Sequence[Value]]


def encode(columns: Sequence[Column], train: Rows, rows: Rows) -> list[tuple[float, ...]]:
    """Free text alone gets no numbers, since the controls read such text themselves."""
    seen = list(zip(columns, zip(*train, strict=True), strict=True))
    if all(column.kind == "text" and not _is_category(values) for column, values in seen):
        return [()] * len(rows)
    steps: list[tuple[Any, Any]] = []
    # A step takes milliseconds, so neighbouring numbers share one.
    for is_text, (*run,) in groupby(range(len(columns)), lambda n: columns[n].kind == "text"):
        steps += [(_flags(seen[n][1]), n) for n in run] if is_text else [(_quantity(), run)]
    encoder = make_column_transformer(*steps, sparse_threshold=0).fit(np.array(train, object))
    return list(map(tuple, encoder.transform(np.array(rows, object)).tolist()))


def encode_texts(train: Sequence[str], texts: Sequence[str]) -> Any:
    """Return an array of flags for rows that `encode` gives no numbers."""
    return _flags(train).fit(train).transform(texts).toarray()


def _is_category(values: Sequence[Value]) -> bool:
    return len(set(values)) <= len(values) / 2


def _quantity() -> Any:
    """A number, or a date's day. A missing one is the median."""

    def size(value: Value) -> Value:
        return datetime.fromisoformat(value).toordinal() if isinstance(value, str) else value

    return make_pipeline(
        FunctionTransformer(np.vectorize(size, [object])),
        SimpleImputer(strategy="median", keep_empty_features=True),
    )


def _flags(seen: Sequence[Value]) -> Any:
    """A flag for each common category, or for each common word of free text."""
    is_category = _is_category(seen)

    def terms(value: Value) -> set[str]:
        text = str(value or "").casefold()
        return {text} if is_category else set(re.findall(r"\w+", text))

    # `max_features` would break ties between terms in no fixed way.
    counts = Counter(term for value in seen for term in terms(value))
    common = sorted(counts, key=lambda term: (-counts[term], term))[:MAX_TERMS]
    return CountVectorizer(analyzer=terms, vocabulary=common, dtype=float) if common else "drop"
