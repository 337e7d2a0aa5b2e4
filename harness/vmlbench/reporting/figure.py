"""The one figure model. Declaring a figure imports no plotting library."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vmlbench.analysis.gaps import Gap
from vmlbench.errors import UsageError
from vmlbench.reporting.marks import Band, Level, Line, Mark, Panel, Plot, Points, Regions, Span
from vmlbench.reporting.templating import for_notebook
from vmlbench.store.files import write_bytes

__all__ = ["Band", "Figure", "Level", "Line", "Mark", "Panel", "Points", "Regions", "Span"]


@dataclass(frozen=True, repr=False)
class Figure(Plot):
    """Panels with no marks are left out, and a figure with none only names its `gaps`."""

    notes: Sequence[str] = ()
    gaps: Sequence[Gap | None] = ()  # From `Scores.gap` and `Scores.gap_in`.
    name: str = ""  # Of its files. By default it is made from the title.

    def __repr__(self) -> str:
        return f"<Figure {self.title!r}>"

    def save(self, path: str | Path) -> None:
        """Write it as SVG or PDF, by the file's suffix."""
        if not self._files:
            raise UsageError(f"{self.title!r} has nothing to draw yet. Run its suite first.")
        if not (content := self._files.get(Path(path).suffix.lower()[1:])):
            raise UsageError(f"A figure can't be saved as {path}. End the name in .svg or .pdf.")
        write_bytes(Path(path), content)

    def _repr_svg_(self) -> str | None:
        return self._files["svg"].decode() if self._files else None

    def _repr_html_(self) -> str:
        svg = b64encode(self._files.get("svg", b"")).decode()
        return for_notebook("figure", self, svg)

    @cached_property
    def _files(self) -> dict[str, bytes]:
        from vmlbench.reporting.plotting import plot

        panels = [panel for panel in self.panels if panel.marks]
        return plot(replace(self, panels=panels)) if panels else {}
