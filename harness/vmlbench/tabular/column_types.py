"""Telling what each column of a table holds, and reading its cells as that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular import numbers_and_dates
from vmlbench.tabular.grid import Grid
from vmlbench.tabular.numbers_and_dates import best_readings
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.schema import Kind
from vmlbench.tabular.values import Value, plain

Cell = tuple[object, Any]  # Where it is, and what it holds.

MOSTLY = 0.8  # With this share of numbers, the rest of a column is taken for slips.
EVIDENCE_ROWS = 200
NOT_AVAILABLE = re.compile(r"n/?a|nan|null|#n/a|#(div/0|value|ref|num)!|#name\?", re.IGNORECASE)
NO_NUMBER = re.compile(rf"{NOT_AVAILABLE.pattern}|none|[-–—?.]", re.IGNORECASE)
_DATE_NAME = re.compile(r"(?<![a-z])(?<!to.)date(?![a-z])", re.IGNORECASE)
_CODE = re.compile(r"0\d+")  # Such as a postcode.


@dataclass
class ColumnReader:
    grid: Grid
    options: TableOptions
    notes: list[str] = field(default_factory=list)

    def read(
        self, position: int, cells: Sequence[Cell], *, as_text: bool = False
    ) -> tuple[Kind, list[Value]]:
        name = self.grid.names[position]
        try:
            values = [plain(cell) for _, cell in cells]
        except TypeError:
            raise UsageError(
                f"The column {name!r} holds binary data, such as images. Set ignore={name}."
            ) from None
        places = {value: place for (place, _), value in zip(cells[::-1], values[::-1], strict=True)}
        written = [value for value in dict.fromkeys(values) if isinstance(value, str)]
        texts = [text for text in written if not NO_NUMBER.fullmatch(text)]
        as_written = [None if value is None else str(value) for value in values]
        if as_text or self.is_text(position) or any(map(_CODE.fullmatch, texts)):
            return "text", list(as_written)

        numbers, unit = self._numbers(name, texts, places)
        slips = [text for text in texts if text not in numbers]
        read = [numbers.get(value) if isinstance(value, str) else value for value in values]
        good = sum(value is not None for value in read)
        if good and not slips:
            if _DATE_NAME.search(name) and (days := numbers_and_dates.serial_dates(read)):
                return "date", days
            if unit:
                self.notes.append(f"{name} is read as numbers, without its unit {unit}.")
            return "number", read
        mostly = good and good >= MOSTLY * (good + sum(map(set(slips).__contains__, values)))
        mixed_units = unit.isalpha() and all(slip[0].isdigit() for slip in slips)  # 1 star, 2 stars
        if mostly and not mixed_units:
            raise UsageError(
                f"The column {name!r} holds numbers, but {places[slips[0]]} has {slips[0]!r}. "
                f"Mend that cell or row, or set text={name} to take the column as written."
            )
        if texts and (dates := self._dates(name, texts, places)):
            return "date", [dates.get(str(value)) for value in values]
        return "text", list(as_written)

    def is_text(self, position: int) -> bool:
        return position in map(self.grid.position, self.options.text)

    def _numbers(
        self, name: str, texts: list[str], places: dict[Value, object]
    ) -> tuple[dict[str, Value], str]:
        if self.options.decimal:
            return numbers_and_dates.numbers(texts, self.options.decimal)
        readings = best_readings(texts)
        if len(readings) == 1:
            return next(iter(readings.values()))
        point, comma = readings["."][0], readings[","][0]
        doubtful = [text for text in point if comma.get(text, point[text]) != point[text]]
        if not doubtful or len(point) < MOSTLY * len(texts):
            return readings["."]
        # Every cell is like 1.234 or 1,234, so the rest of the file has to decide.
        example, separator = doubtful[0], self.grid.separator
        usual = separator == "," or (separator != ";" and "," not in example)
        marks = self._marks_in_use or ({"."} if usual else set())
        if len(marks) == 1 and marks != {separator}:
            return readings[next(iter(marks))]
        remedy = "Set the decimal mark: decimal=. or decimal=,"
        raise _ambiguous(name, places[example], example, [point, comma], remedy)

    @cached_property
    def _marks_in_use(self) -> set[str]:
        """The decimal marks of the columns whose numbers can be read in one way only."""
        marks = set()
        rows = self.grid.fetch(list(self.grid.targets)[:EVIDENCE_ROWS])
        for cells in zip(*(cells for _, cells in rows), strict=True):
            texts = {cell.strip() for cell in cells if isinstance(cell, str)}
            (mark, (numbers, _)), *others = best_readings(texts).items()
            if not others and len(numbers) >= len(texts) / 2:
                marks.add(mark)
        return marks

    def _dates(self, name: str, texts: list[str], places: dict[Value, object]) -> dict[str, Value]:
        readings = numbers_and_dates.dates(texts)
        if self.options.dates in readings:
            return readings[self.options.dates]
        first, *others = [*readings.values()] or [{}]
        for text in (text for other in others for text in texts if other[text] != first[text]):
            remedy = "Set dates=day-first or dates=month-first."
            raise _ambiguous(name, places[text], text, [first, others[0]], remedy)
        return first


def _ambiguous(
    column: str, place: object, text: str, readings: Sequence[dict[str, Value]], remedy: str
) -> UsageError:
    values = " or ".join(str(reading[text]) for reading in readings)
    return UsageError(f"In {place}, {text!r} in the column {column!r} may be {values}. {remedy}")
