"""Text whose cells are parted by tabs, semicolons, commas, bars or spaces."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular.column_types import MOSTLY
from vmlbench.tabular.grid import Grid, Row, filled
from vmlbench.tabular.header import HEADER_ROWS, JUDGED_COLUMNS, find_header
from vmlbench.tabular.layout import laid_out
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.readers.text import skip, text_of
from vmlbench.tabular.values import clean

MARKS = "\t;,|"
_NUMBER = re.compile(r"-?\d*[.,]?\d+\.?")


def read_delimited(path: Path, options: TableOptions) -> Grid:
    files = (_File(path, options.encoding, separator) for separator in f"{MARKS} ")
    file = max(files, key=lambda each: each.fit(options))
    try:
        numbers = file.numbers()
    except UsageError:
        if file.separator != "\t":
            raise
        file = _File(path, options.encoding, "\t", csv.QUOTE_NONE)  # In plain TSV, a quote is text.
        numbers = file.numbers()
    return laid_out(numbers, file.fetch, options, "line", file.separator)


@dataclass(frozen=True)
class _File:
    path: Path
    encoding: str
    separator: str
    quoting: Any = csv.QUOTE_MINIMAL

    def fit(self, options: TableOptions) -> tuple[int, ...]:
        """The right separator shows the header. Failing that, it gives the rows one width."""
        with self._lines() as lines:
            try:
                rows = list(islice(filter(filled, self._reader(lines, strict=False)), HEADER_ROWS))
            except csv.Error:
                return False, False, 0
        ((width, count),) = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        start = find_header(list(enumerate(rows)), options)
        even = width > 1 and count >= MOSTLY * len(rows)
        if start is None:
            return False, even, width > 1, *_tidiness(rows), count
        if self.separator == " ":  # Titles and cells have spaces too, so it must fit well.
            fits = width - len(rows[start]) in (0, 1) and not {*"".join(rows[start])} & {*MARKS}
            return fits, not fits and even, False
        return True, True, width

    def numbers(self) -> Sequence[int]:
        """List the lines at which rows start. Only a quote lets a row go on in the next line."""
        starts, number = array("L"), 1
        blank = f"{self.separator} \t\n\u00a0"
        with self._lines() as lines:
            for line in lines:
                length = 1
                if '"' in line:
                    reader = self._reader(chain([line], lines))
                    line, length = "".join(_row(reader, number)), reader.line_num
                if line.strip(blank):
                    starts.append(number)
                number += length
        return starts

    def fetch(self, numbers: Sequence[int]) -> Iterator[Row]:
        with self._lines() as lines:
            reader, skipped = self._reader(lines), 0
            for number in numbers:
                if gap := number - 1 - skipped - reader.line_num:
                    skip(lines, gap)
                    skipped += gap
                yield number, _row(reader, number)

    @contextmanager
    def _lines(self) -> Iterator[Iterator[str]]:
        with text_of(self.path, self.encoding) as file:
            yield (
                (clean(line).expandtabs(1).strip() + "\n" for line in file)
                if self.separator == " "
                else file
            )

    def _reader(self, lines: Iterator[str], *, strict: bool = True) -> Any:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=self.quoting,
            skipinitialspace=True,
            strict=strict,
        )


def _tidiness(rows: Sequence[list[str]]) -> tuple[bool, bool]:
    """Tell whether few rows have a stray quote or mark, and whether most cells are numbers."""
    cells = filled(chain.from_iterable(row[:JUDGED_COLUMNS] for row in rows))
    stray = sum(any(c.count('"') % 2 or c.endswith((*MARKS,)) for c in row) for row in rows)
    return stray < len(rows) / 2, sum(map(bool, map(_NUMBER.fullmatch, cells))) > len(cells) / 2


def _row(reader: Iterator[list[str]], number: int) -> list[str]:
    try:
        return next(reader)
    except csv.Error as error:
        raise UsageError(
            f"Can't read line {number}: {error}. Check that each quote is closed, and that a quote "
            "within quotes is doubled."
        ) from None
