"""Filling in the HTML templates of the site and of notebooks. Every value is escaped."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vmlbench.reporting.commands import FILL
from vmlbench.reporting.text import counted, printable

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

    def breakable(label: str) -> Markup:
        """Let a long name such as `hf:owner/model` wrap between its parts."""
        return Markup("<wbr>").join(re.split(r"(?<=[/=])(?=\w)", printable(label)))

    environment.filters |= {"breakable": breakable, "counted": counted}
    environment.globals["FILL"] = FILL
    return environment
