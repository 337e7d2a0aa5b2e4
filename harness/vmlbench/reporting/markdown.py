"""Tables in GitHub's Markdown."""

import re
from collections.abc import Iterable

from vmlbench.reporting.table import Cell, Table
from vmlbench.reporting.text import printable

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&$]")


def markdown(table: Table) -> str:
    lines = [
        f"## {_escape(table.title)}",
        "",
        _row(map(_escape, table.columns)),
        _row([":--", *["--:"] * (len(table.columns) - 1)]),
    ]
    for section in table.sections:
        if section.title:
            lines.append(_row([f"**{_escape(section.title)}**", *[""] * (len(table.columns) - 1)]))
        lines.extend(_row(map(_cell, row)) for row in section.rows)
    for note in table.notes:
        lines += ["", _escape(note)]
    return "\n".join(lines) + "\n"


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    text = ("🔴 " if cell.red else "") + _escape(cell.text)
    return f"{text}<br><sub>{_escape(cell.detail)}</sub>" if cell.detail else text


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text)).replace("\n", "<br>")
