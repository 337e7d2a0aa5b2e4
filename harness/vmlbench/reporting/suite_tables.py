"""A suite's tables, each with what it lacks and with its published counterpart."""

from dataclasses import replace

from vmlbench.analysis.board import Board
from vmlbench.reporting.commands import commands
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.suite import Suite


def draw_tables(suite: Suite, board: Board) -> list[Table]:
    tables = []
    for table in (table for draw in suite.tables for table in draw(board)):
        cells = [cell for row in table.rows for cell in row]
        tables.append(replace(table, commands=commands(suite.name, (cell.gap for cell in cells))))
        if any(cell.published for cell in cells):
            tables.append(_against_published(table))
    return tables


def _against_published(table: Table) -> Table:
    sections = []
    for section in table.sections:
        rows = []
        for name, *cells in section.rows:
            if any(cell.published for cell in cells):
                ours = (replace(cell, published="") for cell in cells)
                theirs = (Cell(cell.published or DASH, cell.published_as) for cell in cells)
                rows.append([Cell(f"{name.text}, ours"), *ours])
                rows.append([Cell(f"{name.text}, published"), *theirs])
        if rows:
            sections.append(Section(rows, section.title))
    title = f"{table.title}, against the published"
    return Table(title, table.columns, sections, [f"Published: {table.source}."])
