"""The Markdown that the reference pages share."""

import re
from collections.abc import Iterable, Sequence

NOTICE = "<!-- Written by `python -m docs.refresh`. Edit the code, not this page. -->"


def document(title: str, *blocks: str) -> str:
    return "\n\n".join([f"# {title}", NOTICE, *filter(None, blocks)]) + "\n"


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table, or nothing if it has no rows."""
    lines = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    head = [columns, ["---"] * len(columns)] if lines else []
    return "\n".join(f"| {' | '.join(line)} |" for line in [*head, *lines])


def prose(text: str | None) -> str:
    """Return a docstring's text, with its options as code and the pages that it names as links."""
    text = re.sub(
        r"`[^`]*`|(--[a-z-]+(?: \w+=\w+)?)", lambda m: f"`{m[1]}`" if m[1] else m[0], text or ""
    )
    return re.sub(r"\bdocs/([\w/-]+\.md)", r"[\1](../\1)", text)


def choices(values: Iterable[object]) -> str:
    listed = ", ".join(f"`{value}`" for value in values)
    return f" Choices: {listed}." if listed else ""
