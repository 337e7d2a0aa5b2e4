"""The site's HTML."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vmlbench.reporting.comparison import FOLDER as COMPARISON
from vmlbench.reporting.folder import Output
from vmlbench.reporting.page import Page, figure_names, table_names
from vmlbench.reporting.scorecard import FOLDER as SCORECARD
from vmlbench.reporting.site.evidence import cell_link, cells_file
from vmlbench.reporting.site.front import Front
from vmlbench.reporting.table import Table
from vmlbench.reporting.templating import SITE_FILES, render
from vmlbench.suite import Suite

FOLDER = "site"
SCRIPTS = ("dom", "address", "diff", "chart", "filter", "run_list", "run_page", "viewer")


def page_html(page: Page, *, linked: bool = True) -> Output:
    """A page as HTML. Unless it is `linked` to the rest of the site, it stands alone."""
    root = "../" * (page.folder.count("/") + 1) if linked else None
    return _html(_address(page.folder), "page.html", page=page, root=root, folder=page.folder)


def page_files(page: Page, *, linked: bool = True) -> Iterator[Output]:
    """A page, and what lies behind its numbers."""
    yield page_html(page, linked=linked)
    if linked:
        tables = page.named_tables.items()
        yield cells_file(page.folder, {f"{_address(page.folder)}#{n}": t for n, t in tables})


def front_files(
    front: Front,
    suites: Mapping[Suite, str | None],
    overviews: Sequence[Page],
    left_out: Sequence[Table],
) -> Iterator[Output]:
    """The first page and the viewer of runs. `suites` has the folder of each that has a page."""
    headlines = {f"headline-{n}": table for n, table in enumerate(front.headlines, 1)}
    last = {f"left-out-{n}": table for n, table in enumerate(left_out, 1)}
    values = {"suites": suites, "overviews": overviews, "headlines": headlines, "left_out": last}
    yield _html("index.html", "index.html", root="", folder=FOLDER, front=front, **values)
    yield cells_file(FOLDER, {f"index.html#{n}": table for n, table in (headlines | last).items()})
    yield _html("runs.html", "runs.html", root="")
    scripts = ((SITE_FILES / f"{name}.js").read_text(encoding="utf-8") for name in SCRIPTS)
    yield Output.text(f"{FOLDER}/viewer.js", "\n".join(['"use strict";', *scripts]))


def _address(folder: str) -> str:
    return f"{folder}/index.html"


def _html(path: str, template: str, **values: Any) -> Output:
    links = {"address": _address, "cell_link": cell_link}
    folders = {"SCORECARD": SCORECARD, "COMPARISON": COMPARISON}
    names = {"table_names": table_names, "figure_names": figure_names}
    return Output.text(path, render(template, **links, **folders, **names, **values) + "\n")
