"""What the generated pages are written from."""

import inspect
import tomllib
from pathlib import Path
from pkgutil import resolve_name

from vmlbench.registry import Registry

DOCS = Path(__file__).parents[1]
ROOT = DOCS.parent


def built_in() -> Registry:
    """Return what this checkout registers, whatever plugins are installed."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    registry = Registry()
    for entry_point in project["entry-points"]["vmlbench"].values():
        for component in resolve_name(entry_point):
            registry.add(component)
    return registry


def docstring(thing: type) -> str:
    """Return a class's docstring, or that of its module if it leaves the explaining to that."""
    return inspect.cleandoc(thing.__doc__ or inspect.getmodule(thing).__doc__)
