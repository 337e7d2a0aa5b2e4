"""The one table model that every format is rendered from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vmlbench.analysis.gaps import Gap

DASH = "–"
_NUMBER = re.compile(r"^([-−+×<$]* ?\d|–$|failed)", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # Smaller text beneath.
    red: bool = False
    runs: tuple[str, ...] = ()  # The ids of the runs behind the number.
    published: str = ""  # The source's number for this cell.
    gap: Gap | None = None  # Runs that the cell lacks.
    published_as: str = ""  # What kind of number the source's is, where it may differ from ours.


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

    @cached_property
    def rows(self) -> list[Sequence[Cell]]:
        return [row for section in self.sections for row in section.rows]

    @property
    def runs(self) -> set[str]:
        return {run for row in self.rows for cell in row for run in cell.runs}

    @cached_property
    def prose(self) -> list[bool]:
        """For each column, whether it holds words, which align left and may wrap."""
        columns = ([row[n].text for row in self.rows] for n in range(len(self.columns)))
        return [
            not index
            or any(len(text) > 24 for text in texts)
            or not _NUMBER.search("\n".join(texts))
            for index, texts in enumerate(columns)
        ]
