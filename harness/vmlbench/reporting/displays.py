"""Lists and text that show themselves in a notebook, and are plain ones everywhere else."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any, Self

from vmlbench.reporting.data_frames import data_frame
from vmlbench.reporting.figure import Figure
from vmlbench.reporting.page import Page
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.reporting.templating import for_notebook

SHOWN_ROWS = 60


class Story(str):
    def _repr_html_(self) -> str:
        return for_notebook("text", self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


class Rows(list[dict[str, Any]]):
    def to_pandas(self) -> Any:
        return data_frame(self)

    def _repr_html_(self) -> str:
        names = dict.fromkeys(name for row in self for name in row)
        columns = [name for name in names if any(row.get(name) is not None for row in self)]
        cells = [[_cell(row.get(name)) for name in columns] for row in self[:SHOWN_ROWS]]
        whole = 0 < len(self) <= SHOWN_ROWS
        notes = [] if whole else [f"{len(cells)} of {len(self):,} rows are shown."]
        return Table("", columns, [Section(cells)], notes)._repr_html_()


class Figures(list[Figure]):
    def _repr_html_(self) -> str | None:
        return "".join(figure._repr_html_() for figure in self) or None


class Tables(list[Table]):
    """Tables, and the figures that go with them, which are drawn when they are asked for."""

    def __init__(
        self, tables: Iterable[Table] = (), draw: Callable[[], Iterable[Figure]] = tuple
    ) -> None:
        super().__init__(tables)
        self._draw = draw

    @classmethod
    def beside(cls, pages: Iterable[Page], tables: Iterable[Table]) -> Self:
        """Return tables with the figures of `pages`."""
        return cls(tables, lambda: (each for page in pages for each in page.named_figures.values()))

    @cached_property
    def figures(self) -> Figures:
        return Figures(figure for figure in self._draw() if figure.panels)

    def __reduce__(self) -> tuple[Any, ...]:
        """A suite's functions may not be picklable, but what they draw is."""
        return type(self), (list(self), partial(list, self.figures))

    def _repr_html_(self) -> str | None:
        return "".join(table._repr_html_() for table in self) or None


def _cell(value: object) -> Cell:
    if value is None:
        return Cell(DASH)
    return Cell(f"{value:.6g}" if isinstance(value, float) else str(value))
