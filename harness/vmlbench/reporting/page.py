"""A part of a report with a folder of its own: a suite, the scorecard or the comparison."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from vmlbench.reporting.commands import commands
from vmlbench.reporting.figure import Figure
from vmlbench.reporting.folder import Output
from vmlbench.reporting.formats.latex import latex
from vmlbench.reporting.formats.markdown import escape, footer, markdown
from vmlbench.reporting.formats.spreadsheet import spreadsheet
from vmlbench.reporting.marks import Plot
from vmlbench.reporting.names import named
from vmlbench.reporting.table import Table
from vmlbench.support.hashing import digest

CONTENTS = "README.md"
TABLES, FIGURES = "tables.md", "figures.md"


class TableNames(NamedTuple):
    csv: str
    latex: str
    markdown: str


class FigureNames(NamedTuple):
    svg: str
    pdf: str
    narrow: str  # An SVG with one panel above the other, for a phone.


def table_names(name: str) -> TableNames:
    """The files that hold a table, in its page's folder."""
    return TableNames(f"{name}.csv", f"{name}.tex", TABLES)


def figure_names(name: str) -> FigureNames:
    return FigureNames(f"{name}.svg", f"{name}.pdf", f"{name}.narrow.svg")


@dataclass(frozen=True)
class Page:
    name: str
    folder: str
    summary: str
    tables: Sequence[Table]
    draw_figures: Callable[[], Iterable[Figure]] = tuple

    @cached_property
    def named_tables(self) -> dict[str, Table]:
        return named(self.tables)

    @cached_property
    def named_figures(self) -> dict[str, Figure]:
        """Each with its panels that have marks. A figure with none is kept for its gaps."""
        figures = (
            replace(figure, panels=[panel for panel in figure.panels if panel.marks])
            for figure in self.draw_figures()
        )
        return named([figure for figure in figures if figure.panels or any(figure.gaps)])

    def commands(self, figure: Figure) -> list[str]:
        return commands(self.name, figure.gaps)

    def table_files(self) -> Iterator[Output]:
        if self.tables:
            yield self._markdown(TABLES, map(markdown, self.tables))
        for name, table in self.named_tables.items():
            label = name if name == self.name else f"{self.name}:{name}"
            names = table_names(name)
            yield Output.text(f"{self.folder}/{names.csv}", spreadsheet(table))
            yield Output.text(f"{self.folder}/{names.latex}", latex(table, label))

    def figure_files(self) -> Iterator[Output]:
        entries = []
        for name, figure in self.named_figures.items():
            entry = f"## {escape(figure.title)}\n"
            if figure.panels:
                entry += f"\n![{escape(figure.title)}]({figure_names(name).svg})\n"
                yield from _plots(self.folder, figure_names(name), figure)
            entries.append(entry + footer(figure.notes, self.commands(figure)))
        if entries:
            yield self._markdown(FIGURES, entries)

    def _markdown(self, name: str, entries: Iterable[str]) -> Output:
        head = f"# {escape(self.name)}\n{footer([self.summary])}"
        return Output.text(f"{self.folder}/{name}", "\n".join([head, *entries]))


def contents(pages: Iterable[Page]) -> Output:
    """The page that a repository's host shows for the folder."""
    lines = ["# vmlbench report", "", "For the site, open `index.html` in a browser.", ""]
    for page in pages:
        parts = {"tables": page.tables, "figures": page.named_figures}
        links = ", ".join(f"[{name}]({page.folder}/{name}.md)" for name in parts if parts[name])
        lines.append(f"- **{escape(page.name)}** ({links}). {escape(page.summary)}")
    return Output.text(CONTENTS, "\n".join(lines) + "\n")


@dataclass(frozen=True)
class _Drawing:
    """It can be sent to another process, where it is drawn once for all its files."""

    figure: Plot

    @cached_property
    def _files(self) -> dict[str, bytes]:
        from vmlbench.reporting.plotting import plot, plot_narrow

        return plot(self.figure) | {"narrow": plot_narrow(self.figure)}

    def file(self, kind: str) -> bytes:
        return self._files[kind]


def _plots(folder: str, names: FigureNames, figure: Figure) -> Iterator[Output]:
    drawing = _Drawing(Plot(figure.title, figure.panels, figure.columns))
    recipe = digest([_rounded(asdict(drawing.figure)), _plotting_code()])
    for kind, name in names._asdict().items():
        yield Output(f"{folder}/{name}", recipe, partial(drawing.file, kind), is_slow=True)


@cache
def _plotting_code() -> str:
    modules = (Path(__file__).with_name(name) for name in ("plotting.py", "text.py"))
    return digest([module.read_text(encoding="utf-8") for module in modules])


def _rounded(value: Any) -> Any:
    """Drop the last bits of every number, which differ between machines."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, float) and math.isfinite(value):
        mantissa, exponent = math.frexp(round(float(value), 12))
        return round(mantissa * 2**20) * 2.0 ** (exponent - 20)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(_rounded, value))
    return value
