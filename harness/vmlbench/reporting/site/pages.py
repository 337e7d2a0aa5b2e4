"""The site's HTML."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from vmlbench.reporting.chapter import Chapter
from vmlbench.reporting.folder import Output
from vmlbench.reporting.gaps import FILL
from vmlbench.reporting.table import Table
from vmlbench.reporting.text import printable
from vmlbench.suite import Suite

_FILES = Path(__file__).with_name("files")


def chapter_page(chapter: Chapter, *, linked: bool = True) -> Output:
    """A chapter's page. Unless it is `linked` to the rest of the site, it stands alone."""
    root = "../" * (chapter.folder.count("/") + 1) if linked else None
    return _page(f"{chapter.folder}/index.html", "chapter.html", chapter=chapter, root=root)


def front_pages(
    suites: Mapping[Suite, str | None], overviews: Sequence[Chapter], left_out: Sequence[Table]
) -> Iterator[Output]:
    """The index and the viewer of runs. `suites` has the folder of each that has a page."""
    values = {"suites": suites, "overviews": overviews, "left_out": left_out}
    yield _page("index.html", "index.html", root="", **values)
    yield _page("runs.html", "runs.html", root="")
    for script in ("diff.js", "viewer.js"):
        yield Output.text(f"site/{script}", (_FILES / script).read_text(encoding="utf-8"))


def _page(path: str, template: str, **values: Any) -> Output:
    return Output.text(path, _environment().get_template(template).render(values) + "\n")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FILES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    environment.filters["fragment"] = lambda ids: ",".join(quote(each, safe="") for each in ids)
    environment.globals["FILL"] = FILL
    return environment
