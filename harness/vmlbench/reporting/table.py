"""The one table model that every format is rendered from."""

from collections.abc import Sequence
from dataclasses import dataclass

from vmlbench.reporting.gaps import Gap

DASH = "–"


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # Smaller text beneath.
    red: bool = False
    runs: tuple[str, ...] = ()  # The ids of the runs behind the number.
    published: str = ""  # The source's number for this cell.
    gap: Gap | None = None  # Runs that the cell lacks.


@dataclass(frozen=True)
class Section:
    rows: Sequence[Sequence[Cell]]  # A row's first cell names it.
    title: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    source: str = ""  # Of the cells' published numbers.
    commands: Sequence[str] = ()  # That fill its gaps. `Suite`'s tables get them when drawn.
