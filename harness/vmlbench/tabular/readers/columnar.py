"""Tables that are kept by column: Parquet, Feather, data sets and data frames."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vmlbench.errors import UsageError, needs_extra
from vmlbench.tabular.grid import Grid, Row, filled
from vmlbench.tabular.options import TableOptions

# Reads the cells of some columns in some rows, both by position. It returns a list a column.
Take = Callable[[Sequence[int], list[int]], list[list[Any]]]


def read_parquet(path: Path, options: TableOptions, form: str = "parquet") -> Grid:
    with needs_extra("tables"):
        import pyarrow.dataset
    try:
        return _arrow(pyarrow.dataset.dataset(path, format=form), options, {})
    except (pyarrow.ArrowException, OSError) as error:
        raise UsageError(f"It is no {form.title()} file that can be read: {error}") from None


def read_data_set(name: str, options: TableOptions) -> Grid:
    with needs_extra("tables"):
        import datasets
        import pyarrow.dataset
    try:
        saved = any(Path(name, n).exists() for n in ("dataset_dict.json", "state.json"))
        loaded = (
            datasets.load_from_disk(name) if saved else datasets.load_dataset(name, options.subset)
        )
    except Exception as error:  # The hub, its client and each file format have their own kinds.
        raise UsageError(
            f"It is no file, and `datasets` can't load it: {str(error).strip().rstrip('.')}. "
            "Check the name. Where a data set has several configurations, set subset=NAME."
        ) from None
    splits = loaded if isinstance(loaded, dict) else {"train": loaded}

    def grid(part: str) -> Grid:
        features = splits[part].features.items()
        classes = {key: f.names for key, f in features if isinstance(f, datasets.ClassLabel)}
        table = pyarrow.dataset.dataset(splits[part].with_format("arrow")[:])
        return replace(_arrow(table, options, classes), unit=f"{part} row")

    first = "train" if "train" in splits else next(iter(splits))
    train = grid(first)
    for part in (part for part in ("test", "validation") if part in splits and part != first):
        if splits[part].column_names == splits[first].column_names:
            test = grid(part)
            if filled(test.targets.values()):
                return replace(train, held_out=test)
    return train


def read_frame(frame: Any, options: TableOptions) -> Grid:
    """Read a data frame of pandas, or any other that speaks Arrow, such as Polars'."""
    if not hasattr(frame, "iloc"):
        with needs_extra("tables"):
            import pyarrow.dataset
        try:
            return _arrow(pyarrow.dataset.dataset(pyarrow.table(frame)), options, {})
        except (TypeError, pyarrow.ArrowException) as error:
            raise UsageError(f"Can't read it ({error}). Convert it to pandas.") from None

    def cells(column: Any) -> list[Any]:
        if str(column.dtype).lower() == "float32":  # See `_arrow`.
            column = column.astype("string").astype("Float64")
        return list(column.astype(object).where(column.notna(), None))

    def take(columns: Sequence[int], rows: list[int]) -> list[list[Any]]:
        return [cells(column) for _, column in frame.iloc[rows, list(columns)].items()]

    grid = _grid(list(frame.columns), len(frame), take, options)
    return replace(grid, has_classes=frame.dtypes.iloc[grid.position(options.target)] == "category")


def _arrow(table: Any, options: TableOptions, classes: Mapping[str, list[str]]) -> Grid:
    from pyarrow.dataset import field

    names = [name for name in table.schema.names if "__index_level_" not in name]
    # Arrow can't take rows from a `string_view`, which is how Polars keeps text.
    views = {each.name for each in table.schema if str(each.type) == "string_view"}
    fields = [field(name).cast("large_string") if name in views else field(name) for name in names]

    def cells(name: str, column: Any) -> list[Any]:
        if name in classes:  # -1 stands for no label.
            return list(map(dict(enumerate(classes[name])).get, column.to_pylist()))
        if column.type == "float32":  # Through its shortest text, or 0.1 would be 0.10000000149.
            column = column.cast("string").cast("float64")
        return list(column.to_pylist())

    def take(columns: Sequence[int], rows: list[int]) -> list[list[Any]]:
        part = table.take(rows, columns={names[n]: fields[n] for n in columns}, batch_readahead=1)
        return list(map(cells, part.column_names, part.columns))

    return _grid(names, table.count_rows(), take, options)


def _grid(names: Sequence[object], length: int, take: Take, options: TableOptions) -> Grid:
    def fetch(numbers: Sequence[int]) -> Iterator[Row]:
        if numbers:
            columns = take(range(len(names)), [number - 1 for number in numbers])
            yield from zip(numbers, zip(*columns, strict=True), strict=True)

    def column(position: int, numbers: Sequence[int]) -> list[Any]:
        return take([position], [number - 1 for number in numbers])[0]

    return Grid.of(names, options.target, range(1, length + 1), fetch, column=column)
