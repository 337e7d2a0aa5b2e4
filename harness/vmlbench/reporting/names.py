"""Short file names for tables and figures, which don't change as other results come in."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from vmlbench.analysis.board import Entrant
from vmlbench.reporting.figure import Figure
from vmlbench.reporting.table import Table
from vmlbench.support.hashing import digest

T = TypeVar("T", Table, Figure)
LENGTH = 60
# A spec's backend, publisher and address, and the marks after a model's name.
_AROUND_MODEL = re.compile(r"(?<![\w.])[a-z-]+:(?=\S)(?:[^\s@]*/)?|@\S*|\[.*?\]|-instruct", re.I)


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))


def title_name(title: str) -> str:
    """Name "Figure 3. A line" `figure-3`, and anything else by all of its title."""
    numbered = re.match(r"(Table|Figure)s? (\d+[a-z]?)\b[^.]*\. ", title)
    return slug(" ".join(numbered.groups()) if numbered else title)


def for_model(name: str, label: str) -> str:
    """Add a model to a name. What its label says in brackets becomes a digest."""
    marks = re.findall(r"\[.*?\]", label)
    return slug(f"{name} {_AROUND_MODEL.sub('', label)} {digest(marks)[:4] if marks else ''}")


def for_entrant(figure: Figure, entrant: Entrant) -> Figure:
    """Title and name a figure that is drawn once for each entrant."""
    title = f"{figure.title}: {entrant.label}" if entrant.label else figure.title
    name = for_model(figure.name or title_name(figure.title), entrant.label)
    return replace(figure, title=title, name=name)


def named(items: Sequence[T]) -> dict[str, T]:
    """Give each its file name. A long one, or one that is taken, ends in a digest."""
    found: dict[str, T] = {}
    for item in items:
        name, salt = slug(item.name) or title_name(item.title), item.title
        while not 0 < len(name) <= LENGTH or name in found:
            salt = digest(salt)
            name = f"{name[: LENGTH - 7].rstrip('-')}-{salt[:6]}".lstrip("-")
        found[name] = item
    return found
