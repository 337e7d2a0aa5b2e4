"""The workbooks of Excel and LibreOffice."""

from pathlib import Path
from typing import Any

from vmlbench.errors import UsageError, unknown
from vmlbench.tabular.grid import Grid, Row, filled, in_memory, some
from vmlbench.tabular.header import find_header
from vmlbench.tabular.layout import laid_out
from vmlbench.tabular.options import TableOptions


def read_workbook(path: Path, options: TableOptions) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            titles = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            if options.sheet and options.sheet not in titles:
                raise unknown("sheet", options.sheet, titles)
            sheets = {
                title: _sheet_rows(book, title, merges=path.suffix.lower() != ".ods")
                for title in ([options.sheet] if options.sheet else titles)
            }
    except CalamineError as error:
        raise UsageError(f"It is no workbook that can be read: {error}. Save it again.") from None
    fitting = [t for t, rows in sheets.items() if find_header(rows, options) is not None]
    if len(fitting) > 1:
        raise UsageError(
            f"The sheets {some(fitting)} all have the column {options.target!r}. "
            f"Choose one by setting sheet={fitting[0]}."
        )
    rows = sheets[fitting[0]] if fitting else max(sheets.values(), key=len, default=[])
    return laid_out(*in_memory(rows), options, "row")


def _sheet_rows(book: Any, title: str, *, merges: bool) -> list[Row]:
    """A cell that is merged over several rows counts for each of them."""
    sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return [row for row in enumerate(rows, 1) if filled(row[1])]
