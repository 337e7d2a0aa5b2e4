"""Tables and lists of figures in GitHub's Markdown."""

import re
from collections.abc import Iterable, Sequence
from textwrap import indent

from vmlbench.reporting.commands import FILL
from vmlbench.reporting.table import Cell, Table
from vmlbench.reporting.text import printable

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&$]|(?<!\S)#|^[-+]|(?<=^\d)[.)](?= )")


def markdown(table: Table) -> str:
    lines = [
        f"## {escape(table.title)}",
        "",
        _row(map(escape, table.columns)),
        _row(":--" if prose else "--:" for prose in table.prose),
    ]
    for section in table.sections:
        if section.title:
            title = escape(section.title.strip())
            lines.append(_row([f"**{title}**", *[""] * (len(table.columns) - 1)]))
        lines.extend(_row(map(_cell, row)) for row in section.rows)
    return "\n".join(lines) + "\n" + footer(table.footnotes, table.commands)


def footer(notes: Iterable[str], commands: Sequence[str] = ()) -> str:
    blocks = [escape(note.strip()) for note in notes]
    if commands:
        blocks += [FILL, indent(printable("\n".join(commands)), "    ")]
    return "".join(f"\n{block}\n" for block in blocks)


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text)).replace("\n", "<br>")


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    text = f"**{escape(cell.text)}**" if cell.bold else escape(cell.text)
    text = f"🔴 {text}" if cell.red else text
    return f"{text}<br><sub>{escape(cell.detail)}</sub>" if cell.detail else text
