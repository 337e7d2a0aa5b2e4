"""The one table model that every format is rendered from."""

from collections.abc import Sequence
from dataclasses import dataclass

DASH = "–"


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # Smaller text beneath.
    red: bool = False
    runs: tuple[str, ...] = ()  # The ids of the runs behind the number.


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
