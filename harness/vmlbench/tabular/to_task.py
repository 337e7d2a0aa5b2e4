"""From a user's table to a task: its kind, its inputs and its split."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.tabular.column_types import NOT_AVAILABLE, ColumnReader
from vmlbench.tabular.file_formats import read_grid
from vmlbench.tabular.grid import Grid, filled, is_blank, name_key, some, tidy
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.schema import Column, Schema, decimals_for
from vmlbench.tabular.split import Split
from vmlbench.tabular.values import Value

SIZE = 100  # Of the training set and of the test set, where the table has enough rows.
TEST_SHARE = 0.2
MIN_ROWS = 5
FEW_CLASSES = 10
CLASS_NAMES = ("label", "class", "category")
ROW_LABELS = ("id", "index", "idx", "unnamed: 0")


def read_table(options: TableOptions) -> Split:
    try:
        return _Table(read_grid(options), options).split()
    except UsageError as error:
        raise UsageError(f"{options.table}: {error}") from None


class _Table:
    def __init__(self, grid: Grid, options: TableOptions) -> None:
        self.grid, self.options = grid, options
        self.notes = list(grid.notes)
        self.reader = ColumnReader(grid, options, self.notes)
        self.target = grid.position(options.target)
        self.target_name = grid.names[self.target]
        self.rows = self._labelled(grid)
        self.training_rows = len(self.rows)  # Those after them are a data set's own test split.
        if grid.held_out:
            self.rows += self._labelled(grid.held_out)
        if len(self.rows) < MIN_ROWS:
            raise UsageError(f"It has {len(self.rows)} rows, and at least {MIN_ROWS} are needed.")

    def split(self) -> Split:
        from vmlbench.tabular.features import encode  # scikit-learn is slow to import.

        targets, labels, reason = self._targets()
        train, test = self._choose(targets, labels)
        columns, rows = self._inputs([*train, *test])
        decimals = 0 if labels else decimals_for([targets[n] for n in train])
        shown = _shown_names(self.grid.names)
        named = tuple(Column(shown[column.name], column.kind) for column in columns)
        schema = Schema(named, shown[self.target_name], labels, decimals)
        numbers = encode(columns, [rows[n] for n in train], [*rows.values()])
        features = dict(zip(rows, numbers, strict=True))

        def examples(chosen: list[int]) -> Any:
            return tuple((schema.show(rows[n]), targets[n], features[n]) for n in chosen)

        notes = (
            self._kind_note(labels, reason),
            self._split_note(len(train), len(test), bool(labels)),
            f"Inputs: {some([f'{column.name} ({column.kind})' for column in columns])}.",
            *self.notes,
        )
        source = Path(self.options.table).name
        return Split(schema, examples(train), examples(test), source, notes)

    def _labelled(self, grid: Grid) -> list[tuple[str, Sequence[Any]]]:
        def is_empty(cell: Any) -> bool:
            return is_blank(cell) or bool(marks and NOT_AVAILABLE.fullmatch(str(cell).strip()))

        marks = not self.reader.is_text(self.target)
        rows = [(f"{grid.unit} {number}", cells) for number, cells in grid.rows]
        empty = [row for row in rows if is_empty(row[1][self.target])]
        if len(empty) == len(rows):
            raise UsageError(f"The target {self.target_name!r} is empty in every row.")
        if empty and not self.options.skip_unlabelled:
            raise self._no_target(empty, ", or set skip_unlabelled=true")
        if empty:
            self.notes.append(f"Left out: {len(empty):,} of the rows, which have no target.")
        return [row for row in rows if not is_empty(row[1][self.target])]

    def _no_target(
        self, rows: Sequence[tuple[str, Sequence[Any]]], way_out: str = ""
    ) -> UsageError:
        place, cells = rows[0]
        more = f", and in {len(rows) - 1:,} more" if len(rows) > 1 else ""
        mark = cells[self.target]
        as_class = f" If {mark!r} is a class, set text={self.target_name}."
        return UsageError(
            f"The target {self.target_name!r} is empty in {place} "
            f"({some([str(cell)[:30] for cell in filled(cells)], 3)}){more}. Fill in or delete "
            f"such rows{way_out}." + ("" if is_blank(mark) else as_class)
        )

    def _targets(self) -> tuple[list[Any], tuple[int | str, ...], str]:
        """Return each row's target, the labels if they are classes, and the reason for that."""
        name, wanted = self.target_name, self.options.kind
        cells = [(place, cells[self.target]) for place, cells in self.rows]
        kind, values = self.reader.read(self.target, cells)
        if empty := [row for row, value in zip(self.rows, values, strict=True) if value is None]:
            raise self._no_target(empty)
        distinct: set[Any] = set(values)
        if len(distinct) == 1:
            raise UsageError(
                f"The target {name!r} is {values[0]!r} in every row: nothing to learn."
            )
        repeats = len(distinct) <= len(values) / 2
        whole = all(isinstance(value, int) for value in distinct)
        if kind == "number":
            few = (len(distinct) <= FEW_CLASSES and repeats) or name_key(name) in CLASS_NAMES
            if wanted == "regression" or (not wanted and not (whole and few)):
                return values, (), "it holds numbers"
            if whole:
                return values, tuple(sorted(distinct)), "it holds a few whole numbers"
        elif wanted == "regression" or not (wanted or repeats):
            examples = some([repr(value) for value in dict.fromkeys(values)], 3)
            raise UsageError(
                f"The target {name!r} holds {kind} values, such as {examples}. For a regression, "
                "make each a plain number. If they are classes, set kind=classification."
            )
        classes = self._classes(map(str, values))
        return classes, tuple(sorted(set(classes))), "it holds text"

    def _classes(self, texts: Iterable[str]) -> list[str]:
        """Yes, yes and YES are one class, in its commonest spelling. A and a are two."""

        def key(label: str) -> str:
            return label.casefold() if len(label) > 1 else label

        labels = list(map(tidy, texts))
        usual: dict[str, str] = {}
        for label, _ in Counter(labels).most_common():
            if usual.setdefault(key(label), label) != label:
                self.notes.append(f"The class {label!r} is read as {usual[key(label)]!r}.")
        return [usual[key(label)] for label in labels]

    def _choose(self, targets: list[Any], labels: Sequence[Any]) -> tuple[list[int], list[int]]:
        """Draw the training rows and the test rows, each class in its share."""
        order = Random(0).sample(range(len(targets)), len(targets))
        classes: defaultdict[Any, list[int]] = defaultdict(list)
        for n in order:
            classes[targets[n] if labels else None, n < self.training_rows].append(n)
        rank = {n: (k + 0.5) / len(rows) for rows in classes.values() for k, n in enumerate(rows)}
        firsts = {rows[0] for (_, training), rows in classes.items() if training}
        order.sort(key=lambda n: (n not in firsts, rank[n]))  # Training sees every class.

        size = max(SIZE, 2 * len(labels))
        train, test = order, order
        wanted_train, wanted_test = self.options.train_size, self.options.test_size
        if self.grid.held_out:
            train = [n for n in order if n < self.training_rows][: wanted_train or size]
            test = [n for n in order if n >= self.training_rows][: wanted_test or size]
        else:
            spare = len(order) - (wanted_train or size)
            share = spare if wanted_train else max(spare, round(TEST_SHARE * len(order)))
            test_size = wanted_test or max(1, min(size, share))
            train = order[: wanted_train or min(size, max(2, len(order) - test_size))]
            test = order[len(train) :][:test_size]
        if not test or len(train) < (wanted_train or 0) or len(test) < (wanted_test or 0):
            raise UsageError(
                f"Its {len(order):,} rows are too few for that train_size and test_size. "
                "Lower them."
            )
        return train, test

    def _inputs(self, chosen: list[int]) -> tuple[list[Column], dict[int, Sequence[Value]]]:
        """Read the inputs of the chosen rows alone, so that a long table costs little."""
        grid, in_order = self.grid, sorted(chosen)
        positions = list(dict.fromkeys(map(grid.position, self.options.columns)))
        if self.target in positions:
            raise UsageError(f"The target {self.target_name!r} can't be among the columns.")
        left_out = {self.target, *map(grid.position, self.options.ignore)}
        by_name = sorted(range(len(grid.names)), key=lambda n: _natural(grid.names[n]))
        columns, values = [], []
        for position in (n for n in positions or by_name if n not in left_out):
            name = grid.names[position]
            cells = [(self.rows[n][0], self.rows[n][1][position]) for n in in_order]
            if not positions and name_key(name) in ROW_LABELS and self._numbers_rows(position):
                self.notes.append(f"Left out: {name}, which only names the rows.")
            elif not filled(cell for _, cell in cells):
                self.notes.append(f"Left out: {name}, which is empty.")
            else:
                kind, read = self.reader.read(position, cells)
                if missing := read.count(None):
                    self.notes.append(f"{name} is missing in {missing:,} of the rows used.")
                columns.append(Column(name, kind))
                values.append(read)
        if not columns:
            raise UsageError("No column is left as an input. Check ignore and columns.")
        return columns, dict(zip(in_order, zip(*values, strict=True), strict=True))

    def _numbers_rows(self, position: int) -> bool:
        cells = {str(cells[position]) for _, cells in self.grid.rows}
        fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in cells)
        return len(cells) == len(self.grid.rows) and not fractions

    def _kind_note(self, labels: Sequence[object], reason: str) -> str:
        task = f"classification into {len(labels)} classes ({some(labels)})"
        note = f"Task: {task if labels else 'regression'}"
        if self.options.kind:
            return f"{note}, as set."
        other = "regression" if labels else "classification"
        is_numeric = not labels or isinstance(labels[0], int)
        change = f" To change that, set kind={other}." if is_numeric else ""
        return f"{note}, since {reason.replace('it', self.target_name, 1)}.{change}"

    def _split_note(self, train: int, test: int, classes: bool) -> str:
        drawn = "drawn at random with each class in its share" if classes else "drawn at random"
        if held_out := self.grid.held_out:
            sizes = f"{train:,} {self.grid.unit}s to train and {test:,} {held_out.unit}s to test"
            return f"Split: the data set's own, with {sizes}, {drawn}."
        return (
            f"Split: {train:,} rows to train and {test:,} others to test, of {len(self.rows):,}, "
            f"{drawn}. It is the same for every seed and method."
        )


def _shown_names(names: Sequence[str]) -> dict[str, str]:
    """Put names in lower case, so that a header's case changes no score."""
    uses = Counter(name.lower() for name in names)
    return {name: name.lower() if uses[name.lower()] == 1 else name for name in names}


def _natural(name: str) -> tuple[str, str]:
    """A sort key that puts x2 before x10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()), name
