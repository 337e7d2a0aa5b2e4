"""Reading each format of table with its library."""

import csv
import json
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

from vmlbench.errors import UsageError, needs_extra, unknown
from vmlbench.tabular.grid import (
    HEADER_ROWS,
    Grid,
    Row,
    filled,
    find_header,
    kept_positions,
    some,
    tidy,
)
from vmlbench.tabular.options import TableOptions

MAX_BYTES = 200_000_000
SEPARATORS = "\t;,|"


def read_grid(options: TableOptions) -> Grid:
    path = Path(options.table)
    read = READERS.get(path.suffix.lower())
    if read is None and not path.is_file():
        return _data_set(options)
    if read is None:
        raise UsageError(f"Its format is unknown. Give it one of the endings {', '.join(READERS)}.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"It is over {MAX_BYTES // 10**6} MB. Save a sample of its rows.")
        return read(path, options)
    except OSError as error:
        raise UsageError(f"Can't read it: {error.strerror or error}.") from None


def _lines(path: Path, options: TableOptions) -> list[str]:
    try:
        with path.open(encoding=options.encoding) as file:
            return file.readlines()
    except UnicodeError:
        raise UsageError(
            f"It is not in {options.encoding.removesuffix('-sig').upper()}. Save it as UTF-8, or "
            "set its encoding, such as encoding=cp1252 or encoding=utf-16 for a file from Excel."
        ) from None
    except LookupError:
        raise UsageError(f"Unknown encoding {options.encoding!r}. Try cp1252 or utf-16.") from None


def _delimited(path: Path, options: TableOptions) -> Grid:
    lines = _lines(path, options)

    def fit(separator: str) -> tuple[bool, int]:
        """The right separator shows the header, and gives most rows the most cells."""
        loose = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            rows = list(enumerate(islice(filter(filled, loose), HEADER_ROWS)))
        except csv.Error:
            return False, 0
        width = mode(len(cells) for _, cells in rows) if rows else 0
        return find_header(rows, options.target) is not None, width

    separator = max(SEPARATORS, key=fit)
    try:
        rows = _split(lines, separator, csv.QUOTE_MINIMAL)
    except UsageError:
        if separator != "\t":
            raise
        rows = _split(lines, separator, csv.QUOTE_NONE)  # In plain TSV, a quote is just text.
    return Grid.under_header(rows, options.target, "line", separator)


def _split(lines: list[str], separator: str, quoting: Any) -> list[Row]:
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"Can't read line {line}: {error}. Check that each quote is closed, and that a quote "
            "within quotes is doubled."
        ) from None
    return rows


def _json_lines(path: Path, options: TableOptions) -> Grid:
    lines = [pair for pair in enumerate(_lines(path, options), 1) if pair[1].strip()]
    records = {}
    for number, line in (lines[position] for position in kept_positions(len(lines))):
        try:
            record = json.loads(line)  # Unlike stricter readers, it takes Python's NaN.
            if not isinstance(record, dict):
                raise ValueError("It has no keys")
        except (ValueError, RecursionError) as error:
            raise UsageError(
                f"Line {number} is not one JSON object ({str(error).partition(': line')[0]}): "
                f"{line.strip()[:40]!r}. Put each row on a line of its own, and nothing else."
            ) from None
        records[number] = {tidy(key): value for key, value in record.items()}
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    rows = ((number, list(map(record.get, names))) for number, record in records.items())
    return Grid.of(names, rows, "line")


def _workbook(path: Path, options: TableOptions) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            titles = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            if options.sheet and options.sheet not in titles:
                raise unknown("sheet", options.sheet, titles)
            sheets = {
                title: _sheet_rows(book, title, merges=path.suffix.lower() != ".ods")
                for title in ([options.sheet] if options.sheet else titles)
            }
    except CalamineError as error:
        raise UsageError(f"It is no workbook that can be read: {error}. Save it again.") from None
    fitting = [t for t, rows in sheets.items() if find_header(rows, options.target) is not None]
    if len(fitting) > 1:
        raise UsageError(
            f"The sheets {some(fitting)} all have the column {options.target!r}. "
            f"Choose one by setting sheet={fitting[0]}."
        )
    rows = sheets[fitting[0]] if fitting else max(sheets.values(), key=len, default=[])
    return Grid.under_header(rows, options.target, "row")


def _sheet_rows(book: Any, title: str, *, merges: bool) -> list[Row]:
    """A cell that is merged over several rows counts for each of them."""
    sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return [row for row in enumerate(rows, 1) if filled(row[1])]


def _parquet(path: Path, options: TableOptions) -> Grid:
    with needs_extra("tables"):
        import pyarrow.parquet
    try:
        table = pyarrow.parquet.read_table(path)
    except pyarrow.ArrowException as error:
        raise UsageError(f"It is no Parquet file that can be read: {error}") from None
    table = table.drop_columns([name for name in table.column_names if "__index_level_" in name])
    return _arrow(table.take(pyarrow.array(kept_positions(len(table)), "int64")), {})


def _data_set(options: TableOptions) -> Grid:
    with needs_extra("tables"):
        import datasets
    try:
        saved = any(Path(options.table, n).exists() for n in ("dataset_dict.json", "state.json"))
        if saved:
            loaded = datasets.load_from_disk(options.table)
        else:
            loaded = datasets.load_dataset(options.table, options.subset)
    except Exception as error:  # The hub, its client and each file format have their own kinds.
        raise UsageError(
            f"It is no file, and `datasets` can't load it: {str(error).strip().rstrip('.')}. "
            "Check the name. Where a data set has several configurations, set subset=NAME."
        ) from None
    splits = loaded if isinstance(loaded, dict) else {"train": loaded}

    def grid(name: str) -> Grid:
        split = splits[name].select(kept_positions(len(splits[name])))
        features = split.features.items()
        classes = {key: f.names for key, f in features if isinstance(f, datasets.ClassLabel)}
        return replace(_arrow(split.with_format("arrow")[:], classes), unit=f"{name} row")

    first = "train" if "train" in splits else next(iter(splits))
    train = grid(first)
    for name in (name for name in ("test", "validation") if name in splits and name != first):
        test = grid(name)
        target = test.position(options.target)
        if test.names == train.names and filled(cells[target] for _, cells in test.rows):
            return replace(train, held_out=test)
    return train


def _arrow(table: Any, classes: dict[str, list[str]]) -> Grid:
    def cells(name: str, column: Any) -> list[Any]:
        if name in classes:  # -1 stands for no label.
            return list(map(dict(enumerate(classes[name])).get, column.to_pylist()))
        if column.type == "float32":  # Through its shortest text, or 0.1 would be 0.10000000149.
            column = column.cast("string").cast("float64")
        return list(column.to_pylist())

    columns = map(cells, table.column_names, table.columns)
    rows = enumerate(zip(*columns, strict=True), 1)
    return Grid.of(list(map(tidy, table.column_names)), rows, "row")


READERS: dict[str, Callable[[Path, TableOptions], Grid]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,
    ".jsonl": _json_lines,
    ".json": _json_lines,
    ".ndjson": _json_lines,
    ".parquet": _parquet,
    ".xlsx": _workbook,
    ".xlsm": _workbook,
    ".xls": _workbook,
    ".ods": _workbook,
}
