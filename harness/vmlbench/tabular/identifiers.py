"""Columns that only name the rows. Where the rows are sorted, they give the target away."""

import re
from collections.abc import Sequence
from typing import Any

from vmlbench.tabular.numbers_and_dates import sizes

_PEOPLE = (
    "user|customer|client|employee|passenger|patient|person|student|member|subject|participant"
    "|respondent"
)
_THING = (
    "row|record|case|obs|observation|sample|serial|entry|item|product|order|invoice|ticket"
    f"|transaction|loan|account|phone|file|image|tweet|doc|{_PEOPLE}"
)
_ID = re.compile(
    r"(.+ )?(id|idx|uid|uuid|guid|identifier)( \d+)?|id .+|index|key|no|nr|#|row|obs"
    r"|row ?(names?|labels?)|level 0|unnamed 0( \d)?"
    rf"|(.+ )?({_THING}) ?(id|index|key|no|nr|num|number|code|code number)|(s|sl|sr) ?no"
)
_PROPER_NAME = re.compile(rf"((full|last|sur|{_PEOPLE}) ?)?name|e ?mail( address)?")
_HASH = re.compile(r"(?=.*[a-f])[\da-f-]{16,}")
_SERIAL = re.compile(r"[^\W\d][\w./-]*\d[\w./-]*")
_TIME = re.compile(r"(date|day|week|month|quarter|year|hour|minute|second|time|age|step|epoch)s?|t")
_QUANTITY = re.compile(
    r"(area|size|dose|length|width|height|weight|mass|depth|distance|speed|volume|pressure|temp"
    r"|temperature|celsius|price|cost|income|amount|quantity|count|score|rate|percent|room)s?"
)
YEARS = range(1500, 2200)


def words(name: str) -> list[str]:
    """Split `PassengerId`, `passenger_id` and `Passenger ID` alike."""
    return re.findall(r"[^\W\d_]+|\d+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_named_as_id(name: str) -> bool:
    return bool(_ID.fullmatch(" ".join(words(name))))


def is_axis(name: str) -> bool:
    """Time, or a plain x, may go up in ones or in line with the target. R's `X` counts rows."""
    return bool(re.fullmatch(r"x_?\d*", name)) or any(map(_TIME.fullmatch, words(name)))


def is_identifier(name: str, values: Sequence[Any]) -> bool:
    """Both the name and the values say so. A `store_id` with few values is a category."""
    if not is_named_as_id(name) or len(set(values)) < len(values) / 2:
        return False
    return all(size is None or size.is_integer() for size in sizes(values))


def looks_like_identifier(name: str, values: Sequence[Any], length: float, *, first: bool) -> bool:
    """Tell it from `loose` values, which are in the order of a table of `length` rows.

    Shuffled row numbers look like ranks, so they count only in the `first` column.
    """
    if _PROPER_NAME.fullmatch(" ".join(words(name))):
        return len(set(values)) >= 0.9 * len(values)
    if len(set(values)) < len(values):
        return False
    if all(isinstance(value, float) and value.is_integer() for value in values):
        measured = is_axis(name) or any(map(_QUANTITY.fullmatch, words(name)))
        return not measured and _counts(values, length, shuffled=first)
    texts = list(map(str, values))
    if all(map(_SERIAL.fullmatch, texts)) and len({re.sub(r"\d+", "0", t) for t in texts}) == 1:
        return True
    return all(map(_HASH.fullmatch, texts))


def _counts(values: Sequence[float], length: float, *, shuffled: bool) -> bool:
    """Years and small quantities may go up in ones too."""
    low, high = min(values), max(values)
    may_be_first = 0 <= low <= 1 or (len(values) < length and low > 0) or low >= 100
    if high - low >= length or not may_be_first or (low in YEARS and high in YEARS):
        return False
    # In any order, so many measurements in so narrow a range would have had a tie.
    return list(values) == sorted(values) or (shuffled and len(values) ** 2 >= 20 * length)
