"""`vmlbench report`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from vmlbench.api.selecting import open_results
from vmlbench.errors import UsageError
from vmlbench.own.stored import registry_for
from vmlbench.own.unregistered import with_guests
from vmlbench.reporting import left_out
from vmlbench.reporting.displays import Tables
from vmlbench.reporting.folder import Folder, Output
from vmlbench.reporting.outline import Outline, suite_folder
from vmlbench.reporting.page import CONTENTS, TABLES, Page, contents
from vmlbench.reporting.site.front import Front
from vmlbench.reporting.site.html import front_files, page_files
from vmlbench.reporting.site.runs import run_files
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.reporting.text import counted
from vmlbench.support.names import listed

LEFT_OUT = "left-out"


def report(
    results: str | Path = "results",
    out: str | Path = "reports",
    *,
    suite: str | Sequence[str] = (),
    model: str | Sequence[str] = (),
    models_file: str | Path | None = None,
    seeds: int | None = None,
    tables_only: bool = False,
) -> Tables:
    """Write the tables, figures, scorecard and site to `out`, and return the tables.

    The arguments are the options of `vmlbench report`.
    """
    draft = Report(
        results,
        out,
        suite=suite,
        model=model,
        models_file=models_file,
        seeds=seeds,
        tables_only=tables_only,
    )
    draft.write()
    return draft.tables


class Report:
    """A report whose tables are drawn. Its files, which take longer, are made on demand."""

    def __init__(
        self,
        results: str | Path = "results",
        out: str | Path = "reports",
        *,
        suite: str | Sequence[str] = (),
        model: str | Sequence[str] = (),
        models_file: str | Path | None = None,
        seeds: int | None = None,
        tables_only: bool = False,
    ) -> None:
        if seeds is not None and seeds < 1:
            raise UsageError(f"--seeds must be at least 1, not {seeds}.")
        self._out, self._tables_only = Path(out), tables_only
        self._registry = registry = registry_for(Path(results))
        names = [each.name for each in registry.find_suites(listed(suite) or ["all"])]
        runs, paths = open_results(results, model, models_file)
        named = {name: with_guests(each, runs, registry) for name, each in registry.suites.items()}
        suites, chosen = list(named.values()), [named[name] for name in names]
        self._spared = {suite_folder(each.name) for each in suites if each not in chosen}
        self._outline = outline = Outline(runs, suites, seeds, paths)
        if suite and not any(map(outline.has_runs, chosen)):
            name = chosen[0].name
            raise UsageError(f"{results} holds no complete run of {name}. Run: vmlbench run {name}")
        self._suites = [outline.page(each) for each in chosen if outline.has_runs(each)]
        self._overviews = list(outline.overviews())
        self._left_out = list(outline.left_out())
        tables = (table for page in self._suites for table in page.tables)
        # Each suite's page lists its unfinished runs. Here they are listed once, at the end.
        self.tables = Tables.beside(self._suites, (t for t in tables if t.title != left_out.TITLE))
        if not suite:  # A scorecard on which nothing was run is left to the files.
            overviews = (table for page in self._overviews for table in page.tables)
            self.tables += [table for table in overviews if table.runs]
        self.tables += self._left_out

    @property
    def summary(self) -> Table:
        """A row for each suite's page, which is short enough to print."""
        rows = []
        for page in self._suites:
            tables = [table for table in page.tables if table.title != left_out.TITLE]
            runs = {run for table in tables for run in table.runs}
            rows.append([Cell(page.name), Cell(str(len(tables))), Cell(str(len(runs)))])
        notes = ["To print a suite's tables, add --suite NAME."]
        if count := sum(len(table.runs) for table in self._left_out):
            are = f"{counted(count, 'run')} {'is' if count == 1 else 'are'}"
            notes.append(f"{are} in no table. {self._out / LEFT_OUT / TABLES} says why.")
        return Table("Report", ["Suite", "Tables", "Runs"], [Section(rows)], notes)

    def write(self) -> None:
        Folder(self._out, self._in_scope).write(self._files())

    def stale(self) -> list[str]:
        """List the files that `write` would add, replace or remove."""
        return Folder(self._out, self._in_scope).stale(self._files())

    def _in_scope(self, path: str) -> bool:
        if path == CONTENTS and self._spared:
            return False
        is_table = path.endswith((".csv", ".tex", "/tables.md"))
        return path.rpartition("/")[0] not in self._spared and (is_table or not self._tables_only)

    def _files(self) -> Iterator[Output]:
        pages = self._overviews + self._suites
        uncounted = Page("left out", LEFT_OUT, "The runs that no cell counts.", self._left_out)
        for page in [*pages, uncounted]:
            yield from page.table_files()
        if self._tables_only:
            return
        pages = [page for page in pages if page.tables or page.named_figures]
        for page in pages:
            yield from page.figure_files()
            yield from page_files(page)
        if not self._spared:
            yield contents([*pages, uncounted] if self._left_out else pages)
        written = {page.folder for page in pages}
        written |= {name for name in self._spared if (self._out / name / "index.html").exists()}
        folders = {suite: suite_folder(suite.name) for suite in self._outline.suites}
        linked = {suite: name if name in written else None for suite, name in folders.items()}
        yield from front_files(Front(self._outline), linked, self._overviews, self._left_out)
        metrics = {name: task.metric for name, task in self._registry.tasks.items()}
        yield from run_files(
            self._outline.runs,
            self._outline.board.labels,
            metrics,
            self._registry.methods,
            self._registry.flags,
        )
