"""Rows as people lay them out: under titles, with labels, totals, spilled text or no header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, mode
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular.grid import (
    NUMBERED,
    Fetch,
    Grid,
    Row,
    filled,
    is_blank,
    missing_column,
    name_key,
    some,
    tidy,
)
from vmlbench.tabular.header import HEADER_ROWS, find_header, is_data
from vmlbench.tabular.options import TableOptions

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def laid_out(
    numbers: Sequence[int], fetch: Fetch, options: TableOptions, unit: str, separator: str = ""
) -> Grid:
    """Take the numbers of the rows that aren't empty, and find the table among them."""
    if not (head := list(fetch(numbers[:HEADER_ROWS]))):
        raise UsageError("It is empty.")
    if (start := find_header(head, options)) is None:
        start, header = _numbered(head, options, unit)
        notes = [f"It has no header, so its columns are numbered from 1 to {len(filled(header))}."]
        first = start
    else:
        header, notes, first = list(head[start][1]), [], start + 1
    body, sample = numbers[first:], [cells for _, cells in head[first:]]
    if start:
        notes.append(f"Left out: what stands above {unit} {head[start][0]}.")
    if _ends_in_total(body, fetch):
        notes.append(f"Left out: {unit} {body[-1]}, a total.")
        body = body[:-1]
    if _lacks_corner(header, sample, separator):
        header.insert(0, "")
    named = [n for n, cell in enumerate(header) if not is_blank(cell)]
    # A first column with no name holds the rows' labels, as pandas and R write them.
    if any(filled(cells[: named[0]]) for cells in sample):
        notes.append("Left out: the first column, which has no name.")
    names = [tidy(str(header[n])) for n in named]
    spills = name_key(options.target) not in (name_key(names[-1]), str(len(names)))
    columns = _Columns(
        fetch, names, named, unit, separator, spills and _ends_in_prose(sample, named)
    )
    grid = Grid.of(names, options.target, body, columns.aligned, unit)
    if spilled := sorted(columns.spilled):
        notes.append(
            f"Text that spills out of {names[-1]} is put back, in {unit} {some(spilled, 5)}."
        )
    return replace(grid, separator=separator, notes=[*notes, *grid.notes])


def _numbered(head: Sequence[Row], options: TableOptions, unit: str) -> tuple[int, list[Any]]:
    """Return where a table with no header starts, and its names. Refuse one that has a header."""
    width = mode(len(filled(cells)) for _, cells in head)
    start = next(n for n, (_, cells) in enumerate(head) if len(filled(cells)) > width / 2)
    fullest = max((filled(cells) for _, cells in head), key=len)
    if len(fullest) == 1:
        raise UsageError("It has one column. It needs the target and at least one input.")
    by_number = options.target.removeprefix(NUMBERED.format("")).isdigit()
    if options.header is not False and (options.header or not is_data(head, start)):
        names = filled(head[start][1]) if width > 1 else fullest
        error = missing_column(options.target, [tidy(str(cell)) for cell in names])
        raise UsageError(f"{error} If it has no header, set header=false.") if by_number else error
    cells = head[start][1]
    used = [n for n in range(len(cells)) if any(filled(row[n : n + 1]) for _, row in head[start:])]
    if not by_number:
        raise UsageError(
            f"It seems to have no header, since {unit} {head[start][0]} "
            f"({some([str(cell)[:30] for cell in filled(cells)], 5)}) is like the others. Add a "
            f"header, or name the target by its number, as in --target {used[-1] - used[0] + 1} "
            "for the last column. If there is a header, set header=true."
        )
    return start, [""] * used[0] + [NUMBERED.format(n + 1) for n in range(used[-1] - used[0] + 1)]


def _ends_in_total(body: Sequence[int], fetch: Fetch) -> bool:
    """Tell whether the last row, and no other, starts with a word such as Total."""

    def has_total(numbers: Sequence[int]) -> bool:
        starts = (cell for _, cells in fetch(numbers) for cell in filled(cells)[:1])
        return any(_TOTAL.fullmatch(str(cell).strip()) for cell in starts)

    return has_total(body[-1:]) and not has_total(body[:-1])


def _lacks_corner(header: Sequence[Any], rows: Sequence[Sequence[Any]], separator: str) -> bool:
    """Tell whether each row starts with a label that has no cell above it, as in R's files."""
    rows = [cells for cells in rows if cells != header]
    if not rows or any(len(cells) != len(header) + 1 or is_blank(cells[0]) for cells in rows):
        return False
    labels = [str(cells[0]) for cells in rows]
    counts = labels == [str(n + 1) for n in range(len(rows))]
    if separator == "," and not counts and all(map(str.isdigit, labels)):
        return False  # The extra cell may be the work of a decimal comma.
    return len(set(labels)) > len(rows) / 2 and len(filled(c[-1] for c in rows)) > len(rows) / 2


def _ends_in_prose(rows: Sequence[Sequence[Any]], named: Sequence[int]) -> bool:
    """Only if the last column is the wordiest can extra cells be taken for the rest of it."""
    whole = [cells for cells in rows if len(cells) > named[-1]] or [[""] * (named[-1] + 1)]
    *others, last = (fmean(len(str(cells[n]).split()) for cells in whole) for n in named)
    return last > max([1.5, *others])


@dataclass(frozen=True)
class _Columns:
    fetch: Fetch
    names: Sequence[str]
    named: Sequence[int]
    unit: str
    separator: str
    spills: bool
    spilled: set[int] = field(default_factory=set)  # The rows in which it was found to.

    def aligned(self, numbers: Sequence[int]) -> Iterator[Row]:
        """Give each row a cell for every name, and no other."""
        start, end = self.named[0], self.named[-1] + 1
        gaps = sorted(set(range(start, end)) - set(self.named))
        for number, cells in self.fetch(numbers):
            if len(cells) != end or gaps:
                cells = self._mended(number, list(cells), gaps, end)
            yield number, [cells[n] for n in self.named] if gaps else cells[start:end]

    def _mended(self, number: int, cells: list[Any], gaps: Sequence[int], end: int) -> list[Any]:
        place = f"{self.unit} {number}"
        if self.separator == " " and len(cells) != end:
            if cells == self.names:  # A repeat of a header with no corner.
                return [""] * (end - len(cells)) + cells
            raise UsageError(
                f"There are {len(cells)} cells in {place}, not {end}. Where spaces part the cells, "
                "write NA for an empty one, and put quotes round one that holds a space."
            )
        cells += [None] * (end - len(cells))
        if self.spills and filled(cells[end:]):
            joint = " " if self.separator == "\t" else f"{self.separator or ','} "
            cells[end - 1 :] = [joint.join(str(cell).strip() for cell in filled(cells[end - 1 :]))]
            self.spilled.add(number)
        if stray := filled([*(cells[n] for n in gaps), *cells[end:]]):
            quoting = f", or put quotes round a cell that holds {self.separator!r}"
            raise UsageError(
                f"In {place}, {stray[0]!r} stands under no column name. "
                f"Name its column{quoting if self.separator else ''}."
            )
        return cells
