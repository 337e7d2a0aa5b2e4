"""A table's cells under their column names, found among titles, notes and empty rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Self

from vmlbench.errors import UsageError, unknown
from vmlbench.tabular.options import MAX_ROWS
from vmlbench.tabular.values import clean

Row = tuple[int, Sequence[Any]]  # Its number as the user's editor shows it, and its cells.

HEADER_ROWS = 100  # The header is among the first this many rows that aren't empty.
MAX_COLUMNS = 2000
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def tidy(text: str) -> str:
    """Return text on one line."""
    return " ".join(clean(text).split())


def name_key(name: object) -> str:
    return tidy(str(name)).casefold()


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(cells: Iterable[Any]) -> list[Any]:
    return [cell for cell in cells if not is_blank(cell)]


def kept_positions(count: int) -> Sequence[int]:
    return range(count) if count <= MAX_ROWS else sorted(Random(0).sample(range(count), MAX_ROWS))


def find_header(rows: Sequence[Row], target: str) -> int | None:
    """Return the position of the fullest early row that names the target and more."""
    naming = [
        n
        for n, (_, cells) in enumerate(rows[:HEADER_ROWS])
        if name_key(target) in map(name_key, filled(cells)) and len(filled(cells)) > 1
    ]
    # The first cell doesn't count, since a header may leave it empty above the rows' labels.
    return max(naming, key=lambda n: len(filled(rows[n][1][1:])), default=None)


@dataclass(frozen=True)
class Grid:
    names: Sequence[str]
    rows: Sequence[Row]  # Each has a cell for every name.
    unit: str = "row"  # What the rows' numbers count.
    separator: str = ""
    held_out: Self | None = None  # The test split that a data set brings along.
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, names: Sequence[str], rows: Iterable[Row], unit: str) -> Self:
        if len(names) > MAX_COLUMNS:
            raise UsageError(f"It has over {MAX_COLUMNS:,} columns. Save those that you need.")
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise UsageError(f"Two columns are named {repeated[0]!r}. Rename one.")
        if not (data := [row for row in rows if not all(map(is_blank, row[1]))]):
            raise UsageError("It has no rows of data.")
        return cls(names, data, unit)

    @classmethod
    def under_header(cls, rows: Sequence[Row], target: str, unit: str, separator: str = "") -> Self:
        """Take rows that aren't empty, and leave out what stands above the header."""
        if not rows:
            raise UsageError("It is empty.")
        start = find_header(rows, target)
        if start is None:
            fullest = max((filled(cells) for _, cells in rows[:HEADER_ROWS]), key=len)
            if len(fullest) == 1:
                raise UsageError("It has one column. It needs the target and at least one input.")
            raise missing_column(target, [tidy(str(cell)) for cell in fullest])
        header, body, notes = rows[start][1], list(rows[start + 1 :]), []
        named = [n for n, cell in enumerate(header) if not is_blank(cell)]
        if start:
            notes.append(f"Left out: what stands above the header in {unit} {rows[start][0]}.")
        if _is_total(body):
            notes.append(f"Left out: {unit} {body.pop()[0]}, a total.")
        # A first column with no name holds the rows' labels, as pandas and R write them.
        if any(filled(cells[: named[0]]) for _, cells in body):
            notes.append("Left out: the first column, which has no name.")
        gaps = [n for n in range(named[0], named[-1]) if is_blank(header[n])]
        end = named[-1] + 1

        def aligned(row: Row) -> Row:
            cells = [*row[1], *[None] * (end - len(row[1]))]
            if stray := filled([*(cells[n] for n in gaps), *cells[end:]]):
                quoting = f", or put quotes round a cell that holds {separator!r}"
                raise UsageError(
                    f"In {unit} {row[0]}, {stray[0]!r} stands under no column name. "
                    f"Name its column{quoting if separator else ''}."
                )
            return row[0], [cells[n] for n in named]

        kept = (aligned(body[position]) for position in kept_positions(len(body)))
        grid = cls.of([tidy(str(header[n])) for n in named], kept, unit)
        return replace(grid, separator=separator, notes=notes)

    def position(self, name: str) -> int:
        return position_of(name, self.names)


def position_of(name: str, names: Sequence[str]) -> int:
    """Find a column by its name, in any letter case."""
    exact = [n for n, own in enumerate(names) if tidy(own) == tidy(name)]
    alike = [n for n, own in enumerate(names) if name_key(own) == name_key(name)]
    if len(matches := exact or alike) != 1:
        raise missing_column(name, names)
    return matches[0]


def missing_column(name: str, names: Sequence[str]) -> UsageError:
    return UsageError(f"{unknown('column', name, names)} The columns are {some(names)}.")


def some(items: Sequence[object], most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def _is_total(body: Sequence[Row]) -> bool:
    """Tell whether the last row, and no other, starts with a word such as Total."""
    starts = (_TOTAL.fullmatch(str(filled(cells)[0]).strip()) for _, cells in reversed(body))
    return bool(next(starts, None)) and not any(starts)
