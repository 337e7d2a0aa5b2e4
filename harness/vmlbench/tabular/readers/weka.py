"""ARFF, the format of Weka and OpenML."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular.grid import Grid, Row
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.readers.text import lines_at, text_of

# The library knows no dates, and cuts the fraction off an integer. It reads both as strings.
_AS_TEXT = re.compile(
    r"""^(\s*@attribute\s+('.*?'|".*?"|\S+)\s+)(date|integer)\b.*""", re.IGNORECASE
)


def read_arff(path: Path, options: TableOptions) -> Grid:
    head = []
    with text_of(path, options.encoding) as file:
        lines = ((n, line) for n, line in enumerate(file, 1) if line.lstrip()[:1] not in "%")
        for number, line in lines:
            head.append((number, _AS_TEXT.sub(r"\1string", line).expandtabs(1)))
            if not line.lstrip().lower().startswith(("@relation", "@attribute")):
                break
        numbers = [number for number, _ in lines]

    def fetch(wanted: Sequence[int]) -> Iterator[Row]:
        rows = _decoded(chain(head, lines_at(path, options.encoding, wanted)))
        next(rows)
        return zip(wanted, rows, strict=True)

    attributes = next(_decoded(head))
    grid = Grid.of((name for name, _ in attributes), options.target, numbers, fetch, "line")
    return replace(grid, has_classes=isinstance(attributes[grid.position(options.target)][1], list))


def _decoded(numbered: Iterable[tuple[int, str]]) -> Iterator[Any]:
    """Yield the attributes, and then each row."""
    import arff

    last = 1

    def lines() -> Iterator[str]:
        nonlocal last
        for last, line in numbered:  # noqa: B007
            yield line

    try:
        table = arff.load(lines(), return_type=arff.DENSE_GEN)
        yield table["attributes"]
        yield from table["data"]
    except arff.ArffException as error:
        cause = error.message.replace("%d", str(last), 1).rstrip(".")
        raise UsageError(f"It is no ARFF file that can be read: {cause}.") from None
