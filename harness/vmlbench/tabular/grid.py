"""A table's names and targets. Its other cells stay in the file until their rows are drawn."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import eq
from random import Random
from typing import Any, Self

from vmlbench.errors import UsageError, unknown
from vmlbench.tabular.options import MAX_ROWS
from vmlbench.tabular.values import clean

Row = tuple[int, Sequence[Any]]  # Its number as the user's editor shows it, and its cells.
Fetch = Callable[[Sequence[int]], Iterable[Row]]  # Reads the rows with these rising numbers.

MAX_COLUMNS = 2000
NUMBERED = "column {}"  # The name of a column in a table with no header.


def tidy(text: str) -> str:
    """Return text on one line. Joined files have byte-order marks in their middle."""
    return " ".join(clean(text).replace("\ufeff", "").split())


def name_key(name: object) -> str:
    return tidy(str(name)).casefold()


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(cells: Iterable[Any]) -> list[Any]:
    return [cell for cell in cells if not is_blank(cell)]


def kept(numbers: Sequence[int]) -> Sequence[int]:
    if len(numbers) <= MAX_ROWS:
        return numbers
    return [numbers[n] for n in sorted(Random(0).sample(range(len(numbers)), MAX_ROWS))]


def in_memory(rows: Iterable[Row]) -> tuple[list[int], Fetch]:
    cells = dict(rows)
    return list(cells), lambda numbers: ((number, cells[number]) for number in numbers)


@dataclass(frozen=True)
class Grid:
    names: Sequence[str]
    targets: Mapping[int, Any]  # The target's cell, by the number of its row.
    fetch: Fetch  # Each row has a cell for every name.
    length: int  # Of the table, of which `targets` may be a sample.
    unit: str = "row"  # What the rows' numbers count.
    separator: str = ""
    has_classes: bool = False  # The format itself says that the target holds classes.
    held_out: Self | None = None  # The test rows, where they come apart.
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        names: Iterable[object],
        target: str,
        numbers: Sequence[int],
        fetch: Fetch,
        unit: str = "row",
        column: Callable[[int, Sequence[int]], Iterable[Any]] | None = None,
    ) -> Self:
        """`column` reads one column of some rows, in a format that needn't read the others."""
        header = [tidy(str(name)) for name in names]
        if len(header) > MAX_COLUMNS:
            raise UsageError(f"It has over {MAX_COLUMNS:,} columns. Save those that you need.")
        if repeated := [name for name, count in Counter(header).items() if count > 1]:
            raise UsageError(f"Two columns are named {repeated[0]!r}. Rename one.")
        if not numbers:
            raise UsageError("It has no rows of data.")
        position, sample = position_of(target, header), kept(numbers)
        cells = column(position, sample) if column else (row[position] for _, row in fetch(sample))
        targets = dict(zip(sample, cells, strict=True))

        keys, repeats = list(map(name_key, header)), []
        no_data = {"", "none", *keys}  # A row with such a target may be empty, or the header.
        odd = {text for text in set(map(str, targets.values())) if name_key(text) in no_data}
        for number, row in fetch([number for number, y in targets.items() if str(y) in odd]):
            said = list(map(name_key, filled(row)))
            if said != keys and sorted(said) == sorted(keys):
                raise UsageError(
                    f"The header comes again in {unit} {number}, in another order. Give the "
                    "joined files one order of columns."
                )
            # A spreadsheet may since have filled in a column of its own, such as an id.
            if sum(map(eq, map(name_key, row), keys)) > len(keys) / 2:
                repeats.append(number)
            if not said or repeats[-1:] == [number]:
                del targets[number]
        notes = [f"Left out: the header's repeats, in {unit} {some(repeats, 5)}."] * bool(repeats)
        return cls(header, targets, fetch, len(numbers), unit, notes=notes)

    def position(self, name: str) -> int:
        return position_of(name, self.names)


def position_of(name: str, names: Sequence[str]) -> int:
    """Find a column by its name, in any letter case."""
    exact = [n for n, own in enumerate(names) if tidy(own) == tidy(name)]
    keys = name_key(name), NUMBERED.format(name)
    if len(matches := exact or [n for n, own in enumerate(names) if name_key(own) in keys]) != 1:
        raise missing_column(name, names)
    return matches[0]


def missing_column(name: str, names: Sequence[str]) -> UsageError:
    return UsageError(f"{unknown('column', name, names)} The columns are {some(names)}.")


def some(items: Sequence[object], most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more
