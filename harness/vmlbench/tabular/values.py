"""Cells of any origin as plain values, so that equal data gives equal prompts."""

import json
import math
import unicodedata
from datetime import date, datetime, time
from decimal import Decimal
from numbers import Real
from typing import Any

Value = int | float | str | None  # None is a missing value. A date is its ISO text.

_SPACES = str.maketrans("\u00a0\u202f\u2009", "   ")


def clean(text: str) -> str:
    """Return text in one Unicode form. Half of an emoji, which JSON can hold, becomes `?`."""
    if text.isascii():
        return text
    whole = text.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", whole).translate(_SPACES)


def plain(cell: Any, digits: int = 15) -> Value:
    """Return a cell's value. A fraction keeps `digits` significant digits, as spreadsheets do."""
    match cell:
        case None:
            return None
        case str():
            text = clean(cell).strip()
            return text.lower() if text.lower() in ("true", "false") else text or None
        case bool():
            return str(cell).lower()
        case int():
            return cell
        case float() | Real() | Decimal():
            return _number(float(cell), digits)
        case datetime() if cell.time() == time() and not cell.tzinfo:
            return cell.date().isoformat()
        case date() | time():
            return str(cell)
        case list() | dict() | bytes():  # Bytes raise `TypeError`, also deep inside.
            return clean(json.dumps(cell, ensure_ascii=False, default=_nested))
    return str(cell)


def loose(cell: Any) -> float | str | None:
    """Return a quick stand-in for a cell, which is equal for `1` and `1.0`, or `Yes` and `yes`."""
    try:
        number = float(cell)
    except (TypeError, ValueError, OverflowError):
        return None if cell is None else " ".join(clean(str(cell)).casefold().split()) or None
    return number if math.isfinite(number) else None


def _nested(value: object) -> str:
    if isinstance(value, bytes):
        raise TypeError("binary data")
    return str(value)


def _number(value: float, digits: int) -> Value:
    if not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    value = float(f"{value:.{max(digits, len(str(abs(int(value)))))}g}")
    return int(value) if value.is_integer() and abs(value) < 1e15 else value
