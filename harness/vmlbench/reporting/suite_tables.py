"""A suite's tables, each with what it lacks and with the published numbers beneath."""

from dataclasses import replace

from vmlbench.analysis.board import Board
from vmlbench.reporting.commands import commands
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.suite import Suite


def draw_tables(suite: Suite, board: Board) -> list[Table]:
    return [
        replace(_with_published(table), commands=commands(suite.name, table.gaps))
        for draw in suite.tables
        for table in draw(board)
    ]


def _with_published(table: Table) -> Table:
    """Add a row for each set of published numbers, named as the first row that has it."""
    names: dict[tuple[str, ...], str] = {}
    for name, *cells in table.rows:
        if any(cell.published for cell in cells):
            names.setdefault(tuple(cell.published for cell in cells), name.text)
    if not names:
        return table
    rows = [
        [Cell(f"{name} (published)" if len(names) > 1 else "Published"), *map(Cell, numbers)]
        for numbers, name in names.items()
    ]
    notes = [*table.notes, f"Published: {table.source}."]
    return replace(table, sections=[*table.sections, Section(rows)], notes=notes)
