"""Quicker ways to the very predictions of AdaBoost and of a neural network.

On a small table, scikit-learn spends most of their time on checking and sorting the same rows again
in every round. The estimators still check their own input once.
"""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

Array = NDArray[Any]
CLEAR_LEAD = 1e-9  # Of weights that add up to 1. Rounding decides no lead as large as this.
LEAST_WEIGHT = 1e-13  # Sums that hold smaller weights are mostly rounding error.
MOST_SUMS = 10**6
SAME_VALUE = np.float32(1e-7)  # scikit-learn splits no values that are closer.


def quicker(model: Any, x: Array, y: Array) -> Any:
    """Return an unfitted model that, fitted on these rows, predicts exactly what `model` would."""
    kind = type(model)
    if kind is AdaBoostClassifier and model.estimator is None:
        model.estimator = _Stump(max_depth=1)
        model.estimator.splits = _Splits(x.astype(np.float32), y)
    elif kind is AdaBoostRegressor and model.estimator is None:
        model.estimator = _RegressionTree(max_depth=3)
    elif kind is MLPClassifier:
        return _Network(**model.get_params())
    return model


class _Splits:
    """All the ways to split some rows by one column, sorted once."""

    def __init__(self, x: Array, y: Array) -> None:
        self.classes, self._codes = np.unique(y, return_inverse=True)
        self._columns = [np.unique_inverse(column) for column in x.T]
        most = max(len(column.values) for column in self._columns)
        self._shape = len(self.classes), len(self._columns), most

    @cached_property
    def _cells(self) -> Array:
        """Where each value adds its row's weight: by class, column and rank in the column."""
        ranks = np.array([column.inverse_indices for column in self._columns])
        places = self._codes, np.arange(len(ranks))[:, None], ranks
        return np.ravel(np.ravel_multi_index(places, self._shape))

    @cached_property
    def _allowed(self) -> Array:
        allowed = np.zeros(self._shape[1:], bool)
        for row, (values, _) in zip(allowed, self._columns, strict=True):
            row[: len(values) - 1] = values[1:] > values[:-1] + SAME_VALUE
        return allowed

    def best(self, weights: Array) -> tuple[int, float, Array] | None:
        """Return Gini's choice of column, threshold and two classes, unless it is a close call."""
        size = int(np.prod(self._shape))
        if size > MOST_SUMS or weights.min() < LEAST_WEIGHT or self._allowed.sum() < 2:
            return None
        sums = np.bincount(self._cells, np.tile(weights, self._shape[1]), size)
        left = sums.reshape(self._shape).cumsum(axis=2)
        right = left[:, :, -1:] - left
        with np.errstate(invalid="ignore"):  # Nothing lies beyond a column's last value.
            purity = sum((side * side).sum(axis=0) / side.sum(axis=0) for side in (left, right))
        purity = np.where(self._allowed, purity, -1)
        column, rank = np.unravel_index(purity.argmax(), purity.shape)
        leaves = [left[:, column, rank], right[:, column, rank]]
        if any((each > each.max() - CLEAR_LEAD).sum() > 1 for each in (purity, *leaves)):
            return None
        below, above = self._columns[column].values[rank : rank + 2].tolist()
        return int(column), below / 2 + above / 2, self.classes[np.argmax(leaves, axis=1)]


class _Unchecked:
    """A tree that AdaBoost copies, seeds and fits in each round."""

    def __sklearn_clone__(self) -> Self:
        return copy(self)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"random_state": None}

    def fit(self: Any, x: Array, y: Array, sample_weight: Array | None = None) -> Any:
        return self._fit(x.astype(np.float32), y, sample_weight=sample_weight, check_input=False)

    def predict(self, x: Array) -> Any:
        return super().predict(x.astype(np.float32), check_input=False)  # type: ignore[misc]


class _RegressionTree(_Unchecked, DecisionTreeRegressor): ...  # type: ignore[misc]


class _Stump(_Unchecked, DecisionTreeClassifier):  # type: ignore[misc]
    """A close call is left to scikit-learn, where rounding and the seed decide it."""

    splits: _Splits

    def fit(self, x: Array, y: Array, sample_weight: Array | None = None) -> Any:
        assert sample_weight is not None
        self.classes_, self._split = self.splits.classes, self.splits.best(sample_weight)
        return self if self._split else super().fit(x, y, sample_weight)

    def predict(self, x: Array) -> Any:
        if not self._split:
            return super().predict(x)
        column, threshold, classes = self._split
        return np.where(x[:, column].astype(np.float32).astype(float) <= threshold, *classes)


class _Network(MLPClassifier):  # type: ignore[misc]
    def _score(self, x: Array, y: Array, sample_weight: Array | None = None) -> Any:
        """What early stopping goes by."""
        predictions = self._predict(x, check_input=False)
        return np.average(predictions == np.ravel(y), weights=sample_weight)
