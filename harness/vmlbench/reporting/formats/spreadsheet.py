"""Tables in CSV."""

import csv
import io
from collections.abc import Iterator, Sequence

from vmlbench.reporting.table import Cell, Table
from vmlbench.reporting.text import spreadsheet_text


def spreadsheet(table: Table) -> str:
    """A row for each of the table's. Its details and red marks get columns of their own."""
    noted = [any(row[n].note for row in table.rows) for n in range(len(table.columns))]
    titled = any(section.title for section in table.sections)

    def fields(section: str, cells: Sequence[Cell]) -> Iterator[str]:
        if titled:
            yield section
        for cell, has_notes in zip(cells, noted, strict=True):
            yield from (cell.text, cell.note) if has_notes else (cell.text,)

    rows = [fields("Section", [Cell(name, f"{name} (notes)") for name in table.columns])]
    rows += [fields(section.title, row) for section in table.sections for row in section.rows]
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(spreadsheet_text, row) for row in rows)
    return "\ufeff" + file.getvalue()  # Without the mark, Excel doesn't read UTF-8.
