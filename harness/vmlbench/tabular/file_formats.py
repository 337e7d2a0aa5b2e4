"""Choosing a table's reader."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular.grid import Grid
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.readers.columnar import read_data_set, read_frame, read_parquet
from vmlbench.tabular.readers.delimited import read_delimited
from vmlbench.tabular.readers.json_rows import read_json, read_json_lines
from vmlbench.tabular.readers.text import UNPACKERS, unpacked
from vmlbench.tabular.readers.weka import read_arff
from vmlbench.tabular.readers.workbook import read_workbook

Reader = Callable[[Path, TableOptions], Grid]

MAX_BYTES = 200_000_000
TEXT_READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab", ".dat"], read_delimited),
    **dict.fromkeys([".data", ".train", ".test"], read_delimited),  # As at the UCI repository.
    **dict.fromkeys([".jsonl", ".ndjson"], read_json_lines),
    ".json": read_json,
    ".arff": read_arff,
}
READERS: dict[str, Reader] = {
    **TEXT_READERS,
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_workbook),
    ".parquet": read_parquet,
    ".feather": partial(read_parquet, form="feather"),
}


def reader_of(path: Path) -> Reader | None:
    if path.suffix.lower() in UNPACKERS:
        return TEXT_READERS.get(Path(path.stem).suffix.lower())
    return READERS.get(path.suffix.lower())


def read_grid(table: Any, options: TableOptions) -> Grid:
    if not isinstance(table, str):
        return read_frame(table, options)
    path = Path(table)
    read = reader_of(path)
    if read is None and not path.is_file():
        return read_data_set(table, options)
    if read is None:
        raise UsageError(
            f"Its format is unknown. Give it one of the endings {', '.join(READERS)}. That of a "
            f"text file may be followed by one of {', '.join(UNPACKERS)}."
        )
    with unpacked(path) as file:
        file.seek(MAX_BYTES)
        if file.read(1):
            raise UsageError(f"It holds over {MAX_BYTES // 10**6} MB. Save a sample of its rows.")
    return read(path, options)
