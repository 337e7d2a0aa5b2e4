"""Rows to tune on, the folds that score a trial, and the held-out rows that test the winner."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv, train_test_split
from sklearn.preprocessing import StandardScaler

from vmlbench.hpo.problem import Facts
from vmlbench.hpo.shortcuts import quicker
from vmlbench.support.hashing import digest

FOLDS = 5
HELD_OUT_SHARE = 0.2
Array = NDArray[Any]


class Fold(NamedTuple):
    train_x: Array
    train_y: Array
    test_x: Array
    test_y: Array

    def predictions(self, model: Any) -> Array:
        """Fit a model on the training rows, and return its predictions for the others."""
        # XGBoost wants classes numbered without a gap, which a rare one can leave in a fold.
        classes, codes = np.unique(self.train_y, return_inverse=True)
        is_numbers = self.train_y.dtype.kind == "f"
        y = self.train_y if is_numbers else codes
        fitted = quicker(model, self.train_x, y).fit(self.train_x, y)
        predicted = np.ravel(fitted.predict(self.test_x))
        return predicted if is_numbers else classes[predicted]


@dataclass(frozen=True, eq=False)
class Rows:
    """Numbers only. Integer targets are classes, and floats are to be regressed on."""

    split: Fold
    standardize: bool = False  # The inputs, by the rows that each model is trained on.
    group_copies: bool = False  # Rows with equal inputs share a fold.

    @classmethod
    def of(cls, x: Array, y: Array) -> Self:
        """Hold a fifth out, as Bayesmark does. Targets of a regression are standardised."""
        train_x, test_x, train_y, test_y = train_test_split(
            x, y, test_size=HELD_OUT_SHARE, random_state=0
        )
        if y.dtype.kind == "f":
            train_y, test_y = ((t - train_y.mean()) / train_y.std() for t in (train_y, test_y))
        return cls(Fold(train_x, train_y, test_x, test_y))

    @property
    def has_classes(self) -> bool:
        return self.split.train_y.dtype.kind != "f"

    @property
    def facts(self) -> Facts:
        rows, columns = self.split.train_x.shape
        if not self.has_classes:
            return Facts(rows, columns)
        counts = np.unique_counts(self.split.train_y).counts
        return Facts(rows, columns, len(counts), float(counts.max() / rows))

    @cached_property
    def digest(self) -> str:
        def content(array: Array) -> str:
            # Without the last bits, in which scaled data differ from one machine to another.
            fractions, exponents = np.frexp(array.astype(float))
            parts = (np.round(fractions * 2**32).astype("<f8"), exponents.astype("<i4"))
            return sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

        arrays = [(array.shape, content(array)) for array in self.split]
        options = [name for name in ("standardize", "group_copies") if getattr(self, name)]
        return digest([arrays, self.has_classes, *options])

    @cached_property
    def folds(self) -> list[Fold]:
        """Unshuffled, and stratified if there are classes. No trial changes them."""
        x, y = self.split[:2]
        splitter, groups = check_cv(FOLDS, y, classifier=self.has_classes), None
        if self.group_copies:
            splitter = (StratifiedGroupKFold if self.has_classes else GroupKFold)(FOLDS)
            groups = np.unique(x, axis=0, return_inverse=True)[1].ravel()
        with warnings.catch_warnings(action="ignore"):  # That a rare class is not in every fold.
            places = list(splitter.split(x, y, groups))
        return [self._prepared(Fold(x[fit], y[fit], x[test], y[test])) for fit, test in places]

    @cached_property
    def held_out(self) -> Fold:
        return self._prepared(self.split)

    def _prepared(self, fold: Fold) -> Fold:
        if not self.standardize:
            return fold
        scale = StandardScaler().fit(fold.train_x).transform
        return fold._replace(train_x=scale(fold.train_x), test_x=scale(fold.test_x))
