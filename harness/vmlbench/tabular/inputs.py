"""Choosing a table's inputs, so that none gives the answer away."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular.copies import Target
from vmlbench.tabular.grid import Grid, filled, some
from vmlbench.tabular.identifiers import is_identifier, looks_like_identifier
from vmlbench.tabular.options import TableOptions

NAMES_ROWS = "which only names the rows"
_UNNAMED = re.compile(r"Unnamed: \d+")  # As pandas calls the cells that text spills into.


def choose_inputs(
    grid: Grid,
    options: TableOptions,
    rows: Sequence[tuple[Any, ...]],
    targets: Sequence[Any],
    labels: Sequence[Any],
) -> tuple[list[int], list[str]]:
    """Return the inputs' positions, and notes. `rows` are a sample, `loose` and in order."""
    position, names = grid.position(options.target), grid.names
    ignored = {position, *map(grid.position, options.ignore)}
    if asked := list(dict.fromkeys(map(grid.position, options.columns))):
        if position in asked:
            raise UsageError(f"The target {names[position]!r} can't be among the columns.")
        return [n for n in asked if n not in ignored], []

    distinct = dict(zip(rows, targets, strict=True))  # A row's copies repeat its id too.
    columns, length = list(zip(*distinct, strict=True)), grid.length * len(distinct) / len(rows)
    target = Target(names[position], list(distinct.values()), labels, names)
    inputs = sorted(set(range(len(names))) - ignored, key=lambda n: _natural(names[n]))
    sure, likely = {}, {}
    for n in inputs:
        name, values = names[n], columns[n]
        if is_identifier(name, values):
            sure[n] = NAMES_ROWS
        elif _UNNAMED.fullmatch(name) and len(filled(values)) < len(values) / 2:
            sure[n] = "which has no name and is mostly empty"
        elif target.is_copied_in(name, values):
            likely[n] = f"which gives {names[position]} under another name"
        elif looks_like_identifier(name, values, length, first=n == 0):
            likely[n] = NAMES_ROWS
    # In a table of x and y = 3x + 4, or of first names and sexes, that input is the task.
    others = any(filled(columns[n]) for n in inputs if n not in sure and n not in likely)
    left_out = sure | likely if others else sure
    inputs = [n for n in inputs if n not in left_out]

    by_reason = defaultdict(list)
    for n, reason in left_out.items():
        by_reason[reason].append(names[n])
    notes = [f"Left out: {some(each)}, {reason}." for reason, each in by_reason.items()]
    if left_out:
        listed = [names[n] for n in (next(iter(left_out)), *inputs)]
        example = ",".join(listed if len(listed) <= 8 else [*listed[:3], "…"])
        notes.append(f"To bring one back, list the inputs, as in columns={example}.")
    if telling := [names[n] for n in inputs if n in likely or target.is_decided_by(columns[n])]:
        notes.append(
            f"Check {some(telling)}: it may give {names[position]} away. If it wouldn't be known "
            f"beforehand, set ignore={telling[0]}."
        )
    return inputs, notes


def _natural(name: str) -> tuple[str, str]:
    """A sort key that puts x2 before x10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()), name
