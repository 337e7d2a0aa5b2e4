"""From a user's table to a task: its kind, its inputs and its split."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular.column_types import ColumnReader
from vmlbench.tabular.drawing import MIN_ROWS, SIZE, Draw
from vmlbench.tabular.file_formats import read_grid
from vmlbench.tabular.grid import Grid, filled, name_key, some
from vmlbench.tabular.inputs import choose_inputs
from vmlbench.tabular.options import TableOptions, title_of
from vmlbench.tabular.schema import Column, Schema, decimals_for
from vmlbench.tabular.split import Split
from vmlbench.tabular.targets import Targets, answers_in
from vmlbench.tabular.values import Value, loose


def read_table(options: TableOptions, size: int = SIZE) -> Split:
    """`size` is the most rows on each side, unless the options give their own."""
    with _naming(title_of(options.table)):
        grid = read_grid(options.table, options)
        if options.test is not None:
            with _naming(f"its test set, {title_of(options.test)}"):
                test = read_grid(options.test, options)
            test = test.held_out or replace(test, unit=f"test {test.unit}")
            grid = replace(grid, held_out=test)
        return _Table(grid, options, size).split()


@contextmanager
def _naming(title: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{title}: {error}") from None


class _Table:
    def __init__(self, grid: Grid, options: TableOptions, size: int) -> None:
        self.grid, self.options, self.size = grid, options, size
        self.notes = list(grid.notes)
        self.reader = ColumnReader(grid, options, self.notes)
        self.target = Targets(self.reader)
        self.rows = self.target.labelled(grid)
        self.own = len(self.rows)  # Those after them are the test set's.
        if grid.held_out:
            self.notes += [f"In the test set: {note}" for note in grid.held_out.notes]
            self.rows += self.target.labelled(grid.held_out)
        if len(self.rows) < MIN_ROWS:
            raise UsageError(f"It has {len(self.rows)} rows, and at least {MIN_ROWS} are needed.")

    def split(self) -> Split:
        from vmlbench.tabular.features import encode  # scikit-learn is slow to import.

        targets, labels, kind_note = self.target.read(self.rows)
        positions, cells, train, test = self._draw(targets, labels)
        columns, rows = self._read(positions, {n: cells[n] for n in sorted([*train, *test])})
        free_text = self.target.is_free_text
        decimals = 0 if labels or free_text else decimals_for([targets[n] for n in train])
        shown = _shown_names(self.grid.names)
        named = tuple(Column(shown[column.name], column.kind) for column in columns)
        schema = Schema(named, shown[self.target.name], labels, decimals, free_text)
        numbers = encode(columns, [rows[n] for n in train], [*rows.values()])
        features = dict(zip(rows, numbers, strict=True))

        def examples(chosen: list[int]) -> Any:
            ys = {n: answers_in(targets[n]) if free_text else targets[n] for n in chosen}
            return tuple((schema.show(rows[n]), ys[n], features[n]) for n in chosen)

        notes = (
            kind_note,
            self._split_note(len(train), len(test), bool(labels)),
            f"Inputs: {some([f'{column.name} ({column.kind})' for column in columns])}.",
            *self.notes,
        )
        source = Path(title_of(self.options.table)).name
        is_usual = f"test_{self.target.metric}" == schema.answer.metric.name
        metric = "" if is_usual else self.target.metric
        return Split(schema, examples(train), examples(test), source, notes, metric)

    def _draw(
        self, targets: Sequence[Any], labels: Sequence[Any]
    ) -> tuple[list[int], dict[int, Sequence[Any]], list[int], list[int]]:
        """Return the inputs' positions, the cells of a pool of rows, and the two sides."""
        draw = Draw(targets, labels, self.own, self.options, self.size)
        pool = draw.pool()
        cells = self._fetch(self.grid, [n for n in pool if n < self.own])
        alike = {n: tuple(map(loose, row)) for n, row in cells.items()}
        positions, notes = choose_inputs(
            self.grid, self.options, [*alike.values()], [targets[n] for n in alike], labels
        )
        if held_out := self.grid.held_out:
            moved = self._positions_in(held_out, positions)
            for n, row in self._fetch(held_out, [n for n in pool if n >= self.own]).items():
                cells[n] = [None if position is None else row[position] for position in moved]
                alike[n] = tuple(map(loose, cells[n]))
        train, test, more = draw.split({n: tuple(alike[n][p] for p in positions) for n in pool})
        self.notes += notes + more
        return positions, cells, train, test

    def _fetch(self, grid: Grid, rows: list[int]) -> dict[int, Sequence[Any]]:
        fetched = grid.fetch([self.rows[n].number for n in sorted(rows)])
        return {n: cells for n, (_, cells) in zip(sorted(rows), fetched, strict=True)}

    def _positions_in(self, test: Grid, inputs: Sequence[int]) -> list[int | None]:
        """Find each column in the test set, which may have another order, and needs the inputs."""
        theirs = {key: n for n, name in enumerate(test.names) for key in (name_key(name), name)}
        found = [theirs.get(name, theirs.get(name_key(name))) for name in self.grid.names]
        if lacking := [self.grid.names[n] for n in inputs if found[n] is None]:
            raise UsageError(
                f"The test set lacks {some(lacking)}. Add each there, or leave it out, as in "
                f"ignore={lacking[0]}."
            )
        return found

    def _read(
        self, positions: Sequence[int], rows: Mapping[int, Sequence[Any]]
    ) -> tuple[list[Column], dict[int, Sequence[Value]]]:
        """Read the inputs of the drawn rows alone, so that a long table costs little."""
        columns, values = [], []
        for position in positions:
            name = self.grid.names[position]
            cells = [(self.rows[n], row[position]) for n, row in rows.items()]
            if not filled(cell for _, cell in cells):
                self.notes.append(f"Left out: {name}, which is empty.")
                continue
            kind, read = self.reader.read(position, cells)
            if missing := read.count(None):
                self.notes.append(f"{name} is missing in {missing:,} of the rows used.")
            columns.append(Column(name, kind))
            values.append(read)
        if not columns:
            raise UsageError("No column is left as an input. Check ignore and columns.")
        return columns, dict(zip(rows, zip(*values, strict=True), strict=True))

    def _split_note(self, train: int, test: int, classes: bool) -> str:
        drawn = "drawn at random with each class in its share" if classes else "drawn at random"
        if held_out := self.grid.held_out:
            return (
                f"Split: as given, with {train:,} of {self.own:,} rows to train and {test:,} of "
                f"{len(self.rows) - self.own:,} {held_out.unit.split()[0]} rows to test, {drawn}."
            )
        return (
            f"Split: {train:,} rows to train and {test:,} others to test, of {len(self.rows):,}, "
            f"{drawn}. It is the same for every seed and method."
        )


def _shown_names(names: Sequence[str]) -> dict[str, str]:
    """Put names in lower case, so that a header's case changes no score."""
    uses = Counter(name.lower() for name in names)
    return {name: name.lower() if uses[name.lower()] == 1 else name for name in names}
