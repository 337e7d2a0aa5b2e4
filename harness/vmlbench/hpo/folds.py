"""Rows to tune on, the folds that score a trial, and the held-out rows that test the winner."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import check_cv, train_test_split

from vmlbench.hpo.problem import Facts
from vmlbench.support.hashing import digest

FOLDS = 5
HELD_OUT_SHARE = 0.2
Array = NDArray[Any]


class Fold(NamedTuple):
    train_x: Array
    train_y: Array
    test_x: Array
    test_y: Array


@dataclass(frozen=True, eq=False)
class Rows:
    """Numbers only. Integer targets are classes, and floats are to be regressed on."""

    split: Fold
    # A transformer for the inputs. It is fitted on the rows that each model is trained on.
    preparation: Any = None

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
        return digest([arrays, self.has_classes])

    @cached_property
    def folds(self) -> list[Fold]:
        """Unshuffled, and stratified if there are classes. No trial changes them."""
        x, y = self.split[:2]
        places = check_cv(FOLDS, y, classifier=self.has_classes).split(x, y)
        return [self._prepared(Fold(x[fit], y[fit], x[test], y[test])) for fit, test in places]

    @cached_property
    def held_out(self) -> Fold:
        return self._prepared(self.split)

    def _prepared(self, fold: Fold) -> Fold:
        if self.preparation is None:
            return fold
        preparation = clone(self.preparation)
        train_x = preparation.fit_transform(fold.train_x)
        return fold._replace(train_x=train_x, test_x=preparation.transform(fold.test_x))
