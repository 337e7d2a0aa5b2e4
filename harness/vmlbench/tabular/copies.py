"""Columns that are the target under another name. A column that merely predicts it is none."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from statistics import correlation
from typing import Any

from vmlbench.tabular.column_types import NO_NUMBER
from vmlbench.tabular.identifiers import is_axis, is_named_as_id, words
from vmlbench.tabular.numbers_and_dates import sizes, steps_evenly
from vmlbench.tabular.values import loose

MIN_EVIDENCE = 10  # Fewer rows may agree by chance.
LINEAR = 0.9995  # The correlation that is left of a change of units, after rounding.
Pairs = Sequence[tuple[Any, Any]]  # Of a column's value and the target's.


class Target:
    """The target in a sample of rows. The columns' values are `loose`, and of the same rows."""

    def __init__(
        self, name: str, values: Sequence[Any], labels: Sequence[Any], names: Sequence[str]
    ) -> None:
        """`names` are those of all the table's columns."""
        self.values = list(map(loose, values))
        self.has_classes = bool(labels) or isinstance(values[0], str)  # Or is free text.
        # A word that several columns share, as in `column 4`, says nothing of the target.
        uses = Counter(word for each in names for word in set(words(each)))
        rare = [[word] for word in words(name) if uses[word] <= 2 and not word.isdigit()]
        classes = [words(label) for label in labels if isinstance(label, str)]
        self.marks = [set(mark) for mark in (words(name), *rare, *classes) if mark]

    def is_copied_in(self, name: str, values: Sequence[Any]) -> bool:
        pairs = self._pairs(values)
        if pairs and all(value == target for value, target in pairs):
            return True
        if len(pairs) < MIN_EVIDENCE or len({value for value, _ in pairs}) < 2:
            return False
        # With a name such as `price_band` or `is_setosa`, it is enough that one follows the other.
        akin = any(map(set(words(name)).issuperset, self.marks))
        gives, follows = _decides(pairs), _decides([pair[::-1] for pair in pairs])
        if (gives and follows) or (akin and (gives or follows)):
            return True
        if gives and is_named_as_id(name):
            return True
        if self.has_classes:
            return akin and _are_bands(self._pairs(sizes(values)))
        if akin and _are_bands([pair[::-1] for pair in pairs]):
            return True
        return (akin or not is_axis(name)) and _is_rescaled(self._pairs(sizes(values)), akin=akin)

    def is_decided_by(self, values: Sequence[Any]) -> bool:
        pairs = self._pairs(values)
        return len(pairs) >= MIN_EVIDENCE and _decides(pairs)

    def _pairs(self, values: Sequence[Any]) -> Pairs:
        """Leave out the rows in which the column is missing, unless that leaves one target."""
        gaps = {None, *(v for v in set(values) if isinstance(v, str) and NO_NUMBER.fullmatch(v))}
        pairs = list(zip(values, self.values, strict=True))
        present = [pair for pair in pairs if pair[0] not in gaps]
        if len({target for _, target in present}) > 1:
            return present
        return pairs if self.has_classes else []


def _decides(pairs: Pairs) -> bool:
    """Tell whether the first values repeat, and each always goes with the same second one."""
    firsts = len({first for first, _ in pairs})
    return firsts <= len(pairs) / 2 and firsts == len(set(pairs))


def _are_bands(pairs: Pairs) -> bool:
    """Tell whether the second values are names for ranges of the first."""
    if len(pairs) < MIN_EVIDENCE or not all(isinstance(size, float) for size, _ in pairs):
        return False
    bands = [band for band, _ in groupby(band for _, band in sorted(pairs, key=itemgetter(0)))]
    return 1 < len(bands) == len(set(bands)) <= len(pairs) / 4


def _is_rescaled(pairs: Pairs, *, akin: bool) -> bool:
    """Other units, a logarithm or a rounding never put two rows in another order. Noise does."""
    if len(pairs) < MIN_EVIDENCE or not (_rises(pairs) or _rises([(-x, y) for x, y in pairs])):
        return False
    xs, ys = map(list, zip(*pairs, strict=True))
    if len(set(xs)) < 2 or (steps_evenly(xs) and not akin):  # Even steps were set, not derived.
        return False
    logs = [[math.log(y + shift) for y in ys] for shift in (0, 1) if min(ys) + shift > 0]
    return akin or any(
        len({*form}) > 1 and abs(correlation(xs, form)) > LINEAR for form in [ys, *logs]
    )


def _rises(pairs: Pairs) -> bool:
    targets = [target for _, target in sorted(pairs)]
    return targets == sorted(targets)
