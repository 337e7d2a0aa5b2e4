"""Filling in the HTML templates of the site and of notebooks. Every value is escaped."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from vmlbench.reporting.commands import FILL
from vmlbench.reporting.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment

SITE_FILES = Path(__file__).with_name("site") / "files"


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def for_notebook(macro: str, *arguments: Any) -> str:
    """Return the HTML of a cell's output, from one of the macros in `notebook.html`."""
    return render("notebook.html", macro=macro, arguments=arguments)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader([SITE_FILES, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    environment.filters["fragment"] = lambda ids: ",".join(quote(each, safe="") for each in ids)
    environment.globals["FILL"] = FILL
    return environment
