"""Rows and columns of text as pandas' data frames."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from vmlbench.errors import needs_extra

Column = tuple[str, Sequence[Any]]  # With its name.
_SHOWN = re.compile(
    r"(?P<sign>[-−+]?)\$?(?P<digits>\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)(?P<percent>%?)"
    r"(?: (?P<rest>[(\[±].*))?|(?P<word>failed|unknown)|–|"
)


def data_frame(rows: Any, columns: Sequence[str] | None = None) -> Any:
    with needs_extra("tables"):
        import pandas

    return pandas.DataFrame(rows, columns=columns)


def as_numbers(texts: Sequence[str]) -> tuple[list[float], list[str]] | None:
    """Return the number in each text and what else it says, unless a text is no number."""
    matches = [match for text in texts if (match := _SHOWN.fullmatch(text))]
    if len(matches) < len(texts):
        return None
    return list(map(_number, matches)), [match["rest"] or match["word"] or "" for match in matches]


def _number(match: re.Match[str]) -> float:
    if not match["digits"]:
        return math.nan
    digits = match["sign"].replace("−", "-") + match["digits"].replace(",", "")
    if digits.isdecimal() and not match["percent"]:
        return int(digits)
    return float(Decimal(digits) / (100 if match["percent"] else 1))
