"""The one table model that every format is rendered from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vmlbench.analysis.gaps import Gap, Missing
from vmlbench.reporting.caveats import missing_notes, missing_reasons, missing_states
from vmlbench.reporting.data_frames import Column, as_numbers, data_frame
from vmlbench.reporting.templating import for_notebook

DASH = "–"
_NUMBER = re.compile(r"^([-−+×<$]* ?\d|–$|failed)", re.MULTILINE)


@dataclass(frozen=True)
class Reading:
    """What one run gives to a cell's number."""

    run: str
    quantity: str  # Such as a metric's title. Empty where the cell's row and column name it.
    text: str
    failure: str = ""  # Why the run has no value.
    value: float | None = None  # Unrounded, to sort by.


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # Smaller text beneath.
    red: bool = False
    runs: tuple[str, ...] = ()  # The ids of the runs behind the number.
    published: str = ""  # The source's number for this cell.
    gap: Gap | None = None  # Runs that the cell lacks.
    missing: tuple[Missing, ...] = ()  # The seeds that it lacks, each with its reason.
    readings: tuple[Reading, ...] = field(default=(), compare=False, repr=False)  # Of its `runs`.
    see: str = ""  # The anchor of a section that holds its evidence. The site links there.
    # What its score can be compared by, and its rank: the lower, the better. For `with_best`.
    standing: tuple[str, float] | None = None
    bold: bool = False

    @property
    def note(self) -> str:
        """Its red mark, its detail and why runs are missing, on one line."""
        retold = {*missing_states(self.missing), *(each.state for each in self.missing)}
        detail = [line for line in self.detail.splitlines() if line not in retold]
        return "; ".join([*(["red"] if self.red else []), *detail, *missing_reasons(self.missing)])


@dataclass(frozen=True)
class Section:
    rows: Sequence[Sequence[Cell]]  # A row's first cell names it.
    title: str = ""
    anchor: str = ""  # Unique on its page.


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    source: str = ""  # Of the cells' published numbers.
    commands: Sequence[str] = ()  # That fill its gaps. `Suite`'s tables get them when drawn.
    name: str = ""  # Of its files and its LaTeX label. By default it is made from the title.

    @cached_property
    def rows(self) -> list[Sequence[Cell]]:
        return [row for section in self.sections for row in section.rows]

    @property
    def footnotes(self) -> list[str]:
        """Its notes, and why runs are missing."""
        missing = (each for row in self.rows for cell in row for each in cell.missing)
        return [*self.notes, *missing_notes(missing)]

    @property
    def gaps(self) -> list[Gap]:
        return [cell.gap for row in self.rows for cell in row if cell.gap]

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

    def to_pandas(self) -> Any:
        """Return a data frame with the CSV's columns. Numbers are numbers, rounded as shown."""
        columns = [each for index in range(len(self.columns)) for each in self._with_notes(index)]
        if any(section.title for section in self.sections):
            titles = [section.title for section in self.sections for _ in section.rows]
            columns.insert(0, ("Section", titles))
        rows = list(zip(*(values for _, values in columns), strict=True))
        return data_frame(rows, [name for name, _ in columns])

    def _with_notes(self, index: int) -> list[Column]:
        name, cells = self.columns[index], [row[index] for row in self.rows]
        texts = [cell.text for cell in cells]
        # The first column names the rows, so a "007" there stays as it is.
        values, rests = (index and as_numbers(texts)) or (texts, [""] * len(texts))
        pairs = zip(rests, cells, strict=True)
        notes = ["; ".join(filter(None, [rest, cell.note])) for rest, cell in pairs]
        return [(name, values), (f"{name} (notes)", notes)] if any(notes) else [(name, values)]

    def _repr_html_(self) -> str:
        return for_notebook("table", self)
