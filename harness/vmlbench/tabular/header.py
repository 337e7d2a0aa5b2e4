"""Finding the row that names the columns, and telling it from a row of data."""

from collections.abc import Sequence
from typing import Any

from vmlbench.tabular.column_types import MOSTLY, NO_NUMBER
from vmlbench.tabular.grid import Row, filled, name_key
from vmlbench.tabular.numbers_and_dates import sizes, steps_evenly
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.values import loose

HEADER_ROWS = 100  # The header is among the first this many rows that aren't empty.
JUDGED_COLUMNS = 40


def find_header(rows: Sequence[Row], options: TableOptions) -> int | None:
    """Return the position of the fullest early row that names the target, unless it is data."""
    if options.header is False:
        return None
    target = name_key(options.target)
    naming = [
        n
        for n, (_, cells) in enumerate(rows[:HEADER_ROWS])
        if target in name_key(" ".join(map(str, cells)))  # This spares most rows the exact test.
        and target in map(name_key, filled(cells))
        and len(filled(cells)) > 1
    ]
    # The first cell doesn't count, since a header may leave it empty above the rows' labels.
    best = max(naming, key=lambda n: len(filled(rows[n][1][1:])), default=None)
    return None if best is None or (not options.header and is_data(rows, best)) else best


def is_data(rows: Sequence[Row], position: int) -> bool:
    """Tell whether more of a row's cells are like the others of their column than unlike them."""
    full = [
        [*map(loose, cells[:JUDGED_COLUMNS])]
        for _, cells in (rows[position], *rows[:HEADER_ROWS])
        if len(filled(cells[:JUDGED_COLUMNS])) > 1
    ]
    row, others = full[0] if full else [], [each for each in full if each != full[0]]
    numbers = [cell for cell in row if isinstance(cell, float)]
    # Names such as 0, 1, 2 or 1990, 2000, 2010 may lie among their columns' values.
    series = steps_evenly(numbers) and (len(numbers) > 2 or numbers[1] - numbers[0] == 1)
    votes = (
        _likeness(cell, filled(other[n] for other in others if n < len(other)))
        for n, cell in enumerate(row)
        if cell is not None and not (series and isinstance(cell, float))
    )
    return sum(votes) > 0


def _likeness(cell: Any, column: Sequence[Any]) -> int:
    column = [value for value in column if not NO_NUMBER.fullmatch(str(value))]
    if not column or NO_NUMBER.fullmatch(str(cell)):
        return 0
    own, *others = sizes([cell, *column])
    if len(known := [size for size in others if size is not None]) >= MOSTLY * len(column):
        if own is None:
            return -JUDGED_COLUMNS  # A word above numbers settles it.
        reach = 3 * (max(known) - min(known))
        return 1 if min(known) - reach <= own <= max(known) + reach else -1
    if cell in column:
        return 1
    if len(set(column)) <= len(column) / 4:
        return -1
    return -str(cell).isidentifier() * (
        sum(str(v).isidentifier() for v in column) < len(column) / 4
    )
