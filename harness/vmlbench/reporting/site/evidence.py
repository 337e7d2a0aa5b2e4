"""What lies behind each number of a page's tables, and the link that leads there."""

from collections.abc import Mapping, Sequence
from urllib.parse import quote, urlencode

from vmlbench.reporting.folder import Output
from vmlbench.reporting.site.packing import packed
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.support.hashing import digest


def cell_link(folder: str, table: Table, section: Section, row: Sequence[Cell], n: int) -> str:
    """The viewer's address for a cell: its run if it has one, and else the list of its runs."""
    runs = row[n].runs
    query = urlencode({"in": folder, "cell": _key(table, section, row, n)}, safe="/")
    return f"runs.html#{quote(runs[0], safe='') if len(runs) == 1 else ''}?{query}"


def cells_file(folder: str, tables: Mapping[str, Table]) -> Output:
    """`tables` are by their address on the site."""
    cells = {
        _key(table, section, row, n): {
            "table": [table.title, address],
            "place": _place(table, section, row, n),
            "text": cell.text,
            "detail": cell.detail,
            "readings": cell.readings or [{"run": run} for run in cell.runs],
        }
        for address, table in tables.items()
        for section in table.sections
        for row in section.rows
        for n, cell in enumerate(row)
        if cell.runs
    }
    return packed(f"{folder}/cells.js", cells)


def _place(table: Table, section: Section, row: Sequence[Cell], n: int) -> list[str]:
    name = f"{row[0].text}\n{row[0].detail}" if n else ""
    second = row[1].text if n > 1 and table.prose[1] and not row[1].runs else ""  # Its method.
    parts = (section.title, name, second, table.columns[n])
    return [", ".join(each.splitlines()) for each in parts if each]


def _key(table: Table, section: Section, row: Sequence[Cell], n: int) -> str:
    return digest([table.title, _place(table, section, row, n), n, row[n].runs])[:10]
