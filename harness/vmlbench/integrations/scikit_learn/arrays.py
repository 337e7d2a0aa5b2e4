"""Arrays, data frames and lists of texts as rows of cells."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_array

from vmlbench.formulas.evaluation import input_names
from vmlbench.tabular.grid import position_of
from vmlbench.tabular.schema import Column, Kind


def cells_of(inputs: Any) -> tuple[Any, list[list[Any]]]:
    """Return the inputs in two dimensions, and their cells. A list of texts is one column."""
    flat = isinstance(inputs, list | tuple) or getattr(inputs, "ndim", 0) == 1
    if flat and any(isinstance(item, str) for item in inputs):
        inputs = [[text] for text in inputs]
    array = check_array(inputs, dtype=object, ensure_all_finite=False)
    return inputs, [list(map(_cell, row)) for row in array.tolist()]


def _cell(cell: Any) -> Any:
    if type(cell).__name__ in ("NAType", "NaTType"):  # pandas, which need not be installed.
        return None
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return None if cell != cell else cell


def columns_of(cells: Sequence[Sequence[Any]], names: Sequence[str] | None) -> tuple[Column, ...]:
    if names is None:
        names = input_names(len(cells[0]))
    return tuple(map(Column, map(str, names), map(_kind, zip(*cells, strict=True))))


def _kind(cells: Sequence[Any]) -> Kind:
    present = [cell for cell in cells if cell is not None]
    if all(isinstance(cell, Real | Decimal) and not isinstance(cell, bool) for cell in present):
        return "number"
    return "date" if all(isinstance(cell, date) for cell in present) else "text"


def rows_by_name(inputs: Any, columns: Sequence[Column]) -> Any:
    """Pick a data frame's columns by their names. An array's are taken in their order."""
    if not hasattr(inputs, "columns"):
        return inputs
    names = list(map(str, inputs.columns))
    positions = [position_of(column.name, names) for column in columns]
    return check_array(inputs, dtype=object, ensure_all_finite=False)[:, positions]
