"""JSON, with an object on each line or as one document."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular.grid import Grid, Row, filled, in_memory, kept, tidy
from vmlbench.tabular.layout import laid_out
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.readers.text import lines_at, text_of


def read_json(path: Path, options: TableOptions) -> Grid:
    with text_of(path, options.encoding) as file:
        try:
            document = json.loads(file.read())  # Unlike stricter readers, it takes Python's NaN.
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise UsageError(f"It is not valid JSON: {error}.") from None
            document = None
        except RecursionError:
            raise UsageError("It is nested too deep. Save a list of flat objects.") from None
    if document is None:
        return read_json_lines(path, options)
    rows = _rows(document)
    if all(isinstance(row, list) for row in rows):
        lists = (row for row in enumerate(rows, 1) if filled(row[1]))
        return laid_out(*in_memory(lists), options, "item")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise UsageError(f"Item {number} is no object: {str(row)[:40]}. Mend or delete it.")
    return _grid(*in_memory(enumerate(rows, 1)), options, "item")


def _rows(document: Any) -> list[Any]:
    """Find the rows in the shapes that web services and pandas' `to_json` give."""
    match document:
        case list():
            return document
        case {"columns": list(names), "data": [list(), *_] as rows}:
            return [names, *rows]
        case dict():
            parts = list(document.values())
            lists = [p for p in parts if isinstance(p, list) and p and isinstance(p[0], dict)]
            if len(lists) == 1:
                return lists[0]
            if all(isinstance(part, list | dict) for part in parts):
                if all(map(str.isdigit, document)):
                    return parts
                columns = [p if isinstance(p, dict) else dict(enumerate(p)) for p in parts]
                labels = dict.fromkeys(label for column in columns for label in column)
                named = dict(zip(document, columns, strict=True))
                return [{name: named[name].get(label) for name in named} for label in labels]
    raise UsageError("It holds no list of rows. Save a list with an object for each row.")


def read_json_lines(path: Path, options: TableOptions) -> Grid:
    def records(numbers: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        return ((n, _record(n, line)) for n, line in lines_at(path, options.encoding, numbers))

    with text_of(path, options.encoding) as file:
        numbers = [number for number, line in enumerate(file, 1) if line.strip()]
    return _grid(numbers, records, options, "line")


def _record(number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line.lstrip("\ufeff"))
        if not isinstance(record, dict):
            raise ValueError("It has no keys")
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"Line {number} is not one JSON object ({str(error).partition(': line')[0]}): "
            f"{line.strip()[:40]!r}. Put each row on a line of its own, and nothing else."
        ) from None
    return record


def _grid(numbers: Sequence[int], records: Any, options: TableOptions, unit: str) -> Grid:
    keys: dict[str, Any] = {}
    for _, record in records(kept(numbers)):
        keys |= record
    spelled = {key: tidy(key) for key in keys}
    names = list(dict.fromkeys(spelled.values()))

    def fetch(wanted: Sequence[int]) -> Iterator[Row]:
        for number, record in records(wanted):
            if names != [*keys]:
                record = {spelled[key]: cell for key, cell in record.items()}
            yield number, list(map(record.get, names))

    return Grid.of(names, options.target, numbers, fetch, unit)
