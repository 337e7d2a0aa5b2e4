"""Numbers and dates as people spell them. A column has one spelling, or it is ambiguous."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise, product

from vmlbench.tabular.values import Value, plain

_SIGNS = str.maketrans("−–－＋．，’", "---+.,'")
_QUANTITY = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)(?P<currency>[$€£¥₹]?) ?(?P<late_sign>-?)"
    r"(?P<digits>[\d.,' ]*\d\.?)(?P<exponent>e[-+]?\d{1,3})?(?P<last_sign>-?)(?(open)\))"
    r" ?(?P<unit>(?:[^\W\d]|[%‰°℃$€£¥₹][^\W\d]?|/){0,8})",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"-?\d{1,15}(\.\d{1,30})?")
_POINTED = re.compile(r"-?\d+\.(\d\d?|\d{4,})")  # Its point can't be a thousands mark.
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+)(?:[{mark}]\d*)?")
    for mark, group in (".,", ",.")
}
_DATES = {
    "": "%Y/%m/%d|%Y.%m.%d|%d.%m.%Y|%d %b %Y|%d %B %Y|%d-%b-%Y|%d-%b-%y|%b %d, %Y|%B %d, %Y",
    "day-first": "%d/%m/%Y|%d-%m-%Y|%d/%m/%y",
    "month-first": "%m/%d/%Y|%m-%d-%Y|%m/%d/%y",
}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_DATE_LIKE = re.compile(r"\w+[-/., ]+\w+[-/., ]+\d+.{0,25}")


def numbers(texts: Collection[str], mark: str) -> tuple[dict[str, Value], str]:
    """Read those of `texts` that are numbers with the commonest unit. Return them and the unit."""
    found = {}
    for text in texts:
        if mark == "." and _PLAIN.fullmatch(text):  # The usual case, for speed.
            found[text] = plain(float(text)), ""
            continue
        match = _QUANTITY.fullmatch(text.translate(_SIGNS)) if len(text) < 50 else None
        if match and _DIGITS[mark].fullmatch(match["digits"]):
            digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(mark, ".")
            whole = digits.isdigit() and not match["exponent"]
            size = int(digits) if whole else float(digits + (match["exponent"] or ""))
            signs = match.group("sign", "late_sign", "last_sign")
            value = plain(-size if match["open"] or "-" in signs else size)
            if not isinstance(value, str):  # It overflowed.
                found[text] = value, match["currency"] + match["unit"]
    units = Counter(unit for _, unit in found.values())
    usual = max(sorted(units), key=units.__getitem__, default="")
    return {text: value for text, (value, unit) in found.items() if unit == usual}, usual


def best_readings(texts: Collection[str]) -> dict[str, tuple[dict[str, Value], str]]:
    """Read numbers with each decimal mark, and keep the mark that reads most, or both."""
    readings = {".": numbers(texts, ".")}
    if len(readings["."][0]) < len(texts) or not any(map(_POINTED.fullmatch, texts)):
        readings[","] = numbers(texts, ",")
    most = max(len(found) for found, _ in readings.values())
    return {mark: reading for mark, reading in readings.items() if len(reading[0]) == most}


def sizes(values: Sequence[float | str | None]) -> list[float | None]:
    """Read `loose` cells as numbers, in the likelier spelling, with None for any other."""
    found, _ = next(iter(best_readings({v for v in values if isinstance(v, str)}).values()))
    read = (found.get(value) if isinstance(value, str) else value for value in values)
    return [None if size is None else float(size) for size in read]


def steps_evenly(values: Sequence[float]) -> bool:
    steps = [after - before for before, after in pairwise(values)]
    return bool(steps and steps[0]) and all(math.isclose(step, steps[0]) for step in steps)


def dates(texts: Collection[str]) -> dict[str, dict[str, Value]]:
    """Return each way to read all of `texts` as dates, by its order of day and month."""
    if not all(map(_DATE_LIKE.fullmatch, texts)):
        return {}
    if iso := _read_all(texts, datetime.fromisoformat):
        return {"": iso}
    readings = {}
    for order, days in _DATES.items():
        for form in map("".join, product(days.split("|"), _TIMES)):
            if reading := _read_all(texts, lambda text: datetime.strptime(text, form)):  # noqa: B023
                readings[order] = reading
    return readings


def serial_dates(days: Sequence[Value]) -> list[Value]:
    """Read a spreadsheet's counts of days, if all of them fall between 1954 and 2064."""
    if not all(day is None or (isinstance(day, int) and 20_000 < day < 60_000) for day in days):
        return []
    return [day and str(date(1899, 12, 30) + timedelta(int(day))) for day in days]


def _read_all(texts: Collection[str], read: Callable[[str], datetime]) -> dict[str, Value]:
    try:
        return {text: plain(read(text)) for text in texts}
    except ValueError:
        return {}
