"""Tables on a terminal. However narrow it is, no number is cut or broken over two lines."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from vmlbench.reporting.commands import FILL
from vmlbench.reporting.table import Cell, Table
from vmlbench.reporting.text import printable

PIPE_WIDTH = 160
GAP = 2
PROSE_WIDTH = 20  # The least that wrapped text gets.
BOLD, DIM, RED = Style(bold=True), Style(dim=True), Style(color="red")


def open_console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal and not console.is_jupyter:
        console.width = PIPE_WIDTH
    return console


def notify(text: str) -> None:
    open_console(stderr=True).print(printable(text), soft_wrap=True)


def print_tables(tables: Iterable[Table], console: Console) -> None:
    for table in tables:
        console.print(Text(f"\n{printable(table.title)}", BOLD))
        lines = _Grid(table, console).lines()
        console.print(Segments(part for line in lines for part in (*line, Segment.line())))
        for note in table.footnotes:
            console.print(Text(printable(note), DIM))
        print_commands(table.commands, console)


def print_commands(commands: Sequence[str], console: Console, heading: str = FILL) -> None:
    if commands:
        console.print(Text(printable(heading), DIM))
    for command in commands:
        console.print(Text(f"  {printable(command)}"), soft_wrap=True)  # Whole, to be copied.


@dataclass
class _Column:
    index: int
    width: int  # At first, the least that it needs.
    natural: int  # The width at which nothing wraps.


class _Grid:
    def __init__(self, table: Table, console: Console) -> None:
        self.table, self.console = table, console
        self.columns = [self._measure(index) for index in range(len(table.columns))]

    def lines(self) -> Iterator[list[Segment]]:
        """If the columns don't fit, each name gets a line, and then the table is cut in parts."""
        room = self.console.width
        if _span(self.columns) <= room or len(self.columns) == 1:
            yield from self._part(self.columns, names_above=False)
            return
        parts: list[list[_Column]] = [[]]
        for column in self.columns[1:]:
            if parts[-1] and GAP + _span([*parts[-1], column]) > room:
                parts.append([])
            parts[-1].append(column)
        for part in parts:
            yield from self._part(part, names_above=True)

    def _measure(self, index: int) -> _Column:
        cells = [row[index] for row in self.table.rows]
        texts = [line for cell in cells for line in self._text(cell).split("\n")]
        small = [self.table.columns[index], *(cell.detail for cell in cells)]
        lines = [*texts, *_plain("\n".join(small)).split("\n")]
        words = [word for line in lines for word in line.split()]
        longest_word, longest_text = _widest(words), _widest(texts)
        if self.table.prose[index]:
            longest_text = min(longest_text, PROSE_WIDTH)
            longest_word = min(longest_word, 2 * PROSE_WIDTH) if index else longest_word
        return _Column(index, max(longest_word, longest_text), _widest(lines))

    def _part(self, columns: list[_Column], *, names_above: bool) -> Iterator[list[Segment]]:
        margin = GAP if names_above else 0
        spare = self.console.width - margin - _span(columns)
        by_want = sorted(columns, key=lambda column: column.natural - column.width)
        for done, column in enumerate(by_want):
            more = min(column.natural - column.width, spare // (len(columns) - done))
            column.width += more
            spare -= more
        rule = [Segment("─" * (margin + _span(columns)), DIM)]
        yield rule
        yield from self._row([Cell(name) for name in self.table.columns], columns, margin, BOLD)
        for section in self.table.sections:
            yield rule
            yield from ([line] for line in self._wrap(section.title, self.console.width, BOLD))
            for row in section.rows:
                if names_above:
                    yield from ([line] for line in self._cell(row[0], self.console.width))
                yield from self._row(row, columns, margin)
        yield rule

    def _row(
        self, row: Sequence[Cell], columns: list[_Column], margin: int, style: Style | None = None
    ) -> Iterator[list[Segment]]:
        stacks = [self._cell(row[column.index], column.width, style) for column in columns]
        for pieces in zip_longest(*stacks, fillvalue=Segment("")):
            line, blank = [], margin
            for piece, column in zip(pieces, columns, strict=True):
                padding = column.width - cell_len(piece.text)
                before = 0 if self.table.prose[column.index] else padding
                if piece.text:
                    line += [Segment(" " * (blank + before)), piece]
                    blank = -before
                blank += padding + GAP
            yield line

    def _cell(self, cell: Cell, width: int, style: Style | None = None) -> list[Segment]:
        text = self._wrap(
            self._text(cell), width, RED if cell.red else BOLD if cell.bold else style
        )
        return text + self._wrap(cell.detail, width, DIM)

    def _text(self, cell: Cell) -> str:
        text = _plain(cell.text)
        return f"{text} (red)" if cell.red and not self.console.color_system else text

    def _wrap(self, text: str, width: int, style: Style | None) -> list[Segment]:
        lines = _plain(text).splitlines()
        if _widest(lines) > width:
            lines = [
                line if cell_len(line) <= width else line.replace(" ± ", "\n± ") for line in lines
            ]
            wrapped = Text("\n".join(lines)).wrap(self.console, width, overflow="fold")
            lines = [line.plain.rstrip() for line in wrapped]
        return [Segment(line, style) for line in lines]


def _plain(text: str) -> str:
    return printable(text).expandtabs(4)


def _widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def _span(columns: Sequence[_Column]) -> int:
    return sum(column.width + GAP for column in columns) - GAP
