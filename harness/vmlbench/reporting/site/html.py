"""The site's HTML."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vmlbench.reporting.folder import Output
from vmlbench.reporting.page import Page
from vmlbench.reporting.table import Table
from vmlbench.reporting.templating import SITE_FILES, render
from vmlbench.suite import Suite


def page_html(page: Page, *, linked: bool = True) -> Output:
    """A page as HTML. Unless it is `linked` to the rest of the site, it stands alone."""
    root = "../" * (page.folder.count("/") + 1) if linked else None
    return _html(f"{page.folder}/index.html", "page.html", page=page, root=root)


def front_html(
    suites: Mapping[Suite, str | None], overviews: Sequence[Page], left_out: Sequence[Table]
) -> Iterator[Output]:
    """The index and the viewer of runs. `suites` has the folder of each that has a page."""
    values = {"suites": suites, "overviews": overviews, "left_out": left_out}
    yield _html("index.html", "index.html", root="", **values)
    yield _html("runs.html", "runs.html", root="")
    for script in ("diff.js", "viewer.js"):
        yield Output.text(f"site/{script}", (SITE_FILES / script).read_text(encoding="utf-8"))


def _html(path: str, template: str, **values: Any) -> Output:
    return Output.text(path, render(template, **values) + "\n")
