"""Tables on a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from vmlbench.reporting.table import Cell, Table
from vmlbench.reporting.text import printable

PIPE_WIDTH = 160


def open_console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal and not console.is_jupyter:
        console.width = PIPE_WIDTH
    return console


def print_tables(tables: Iterable[Table], console: Console) -> None:
    for table in tables:
        console.print(Text(f"\n{printable(table.title)}", "bold"))
        console.print(_grid(table, console))
        for note in table.notes:
            console.print(Text(printable(note), "dim"))


def _grid(table: Table, console: Console) -> RichTable:
    grid = RichTable(box=box.HORIZONTALS, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(table.columns):
        prose = any(len(row[index].text) > 24 for part in table.sections for row in part.rows)
        justify = "left" if prose or index == 0 else "right"
        grid.add_column(Text(printable(column)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for section in table.sections:
        if section.title:
            grid.add_row(Text(printable(section.title), "bold"))
        for row in section.rows:
            grid.add_row(*(_text(cell, coloured=bool(console.color_system)) for cell in row))
        grid.add_section()
    return grid


def _text(cell: Cell, *, coloured: bool) -> Text:
    text = Text()
    if cell.red:
        text.append(printable(cell.text) + ("" if coloured else " (red)"), "red")
    else:
        text.append(printable(cell.text))
    if cell.detail:
        text.append(f"\n{printable(cell.detail)}", "dim")
    return text
