"""The target of a table: the rows that have one, and whether it holds numbers, classes or text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from unicodedata import normalize

import msgspec

from vmlbench.errors import UsageError
from vmlbench.learning.metrics import FOR_CLASSES, FOR_TEXT, METRICS, metric_key
from vmlbench.tabular.column_types import NOT_AVAILABLE, ColumnReader
from vmlbench.tabular.grid import Grid, filled, is_blank, name_key, some, tidy

FEW_CLASSES = 10
CLASS_NAMES = ("label", "class", "category")
_STARTS_AS_NUMBER = re.compile(r"\W*\d")


class Place(NamedTuple):
    grid: Grid
    number: int

    def __str__(self) -> str:
        return f"{self.grid.unit} {self.number}"


class Targets:
    """Reads the target of every row, and adds to the reader's notes."""

    def __init__(self, reader: ColumnReader) -> None:
        self.reader, self.options, self.notes = reader, reader.options, reader.notes
        self.position = reader.grid.position(self.options.target)
        self.name = reader.grid.names[self.position]
        self.metric = metric_key(self.options.metric) if self.options.metric else ""
        self.is_free_text = False  # `read` finds that out.

    def labelled(self, grid: Grid) -> list[Place]:
        def is_empty(cell: Any) -> bool:
            return is_blank(cell) or bool(marks and NOT_AVAILABLE.fullmatch(str(cell).strip()))

        marks = not self.reader.is_text(self.position)
        empty = {number: None for number, cell in grid.targets.items() if is_empty(cell)}
        if len(empty) == len(grid.targets):
            row = "row" if grid is self.reader.grid else "test row"
            raise UsageError(f"The target {self.name!r} is empty in every {row}.")
        if empty and not self.options.skip_unlabelled:
            raise self._missing([Place(grid, n) for n in empty], ", or set skip_unlabelled=true")
        if empty:
            self.notes.append(f"Left out: {len(empty):,} of the rows, which have no target.")
        return [Place(grid, number) for number in grid.targets if number not in empty]

    def read(self, rows: Sequence[Place]) -> tuple[list[Any], tuple[int | str, ...], str]:
        """Return each row's target, the labels if they are classes, and a note on that choice."""
        wanted, why = self._wanted()
        values, labels, reason = self._read(rows, wanted)
        task = f"classification into {len(labels)} classes ({some(labels)})"
        self.is_free_text = not labels and isinstance(values[0], str)
        note = f"Task: {task if labels else 'free text' if self.is_free_text else 'regression'}"
        if wanted:
            return values, labels, f"{note}, {why}."
        other = "regression" if labels else "classification"
        is_numeric = not labels or isinstance(labels[0], int)
        change = f" To change that, set kind={other}." if is_numeric else ""
        return values, labels, f"{note}, since {self.name} holds {reason}.{change}"

    def _wanted(self) -> tuple[str | None, str]:
        """Return the kind of task that the user or the file asks for, if any, and who does."""
        kind = self.options.kind
        if self.metric:
            needed = "classification" if METRICS[self.metric] in FOR_CLASSES else "regression"
            if METRICS[self.metric] in FOR_TEXT or (kind, self.metric) == ("text", "accuracy"):
                needed = "text"
            if kind not in (None, needed):
                raise UsageError(f"The metric {self.metric} is for {needed}. Drop kind={kind}.")
            return needed, f"scored by {self.metric}"
        if not kind and self.reader.grid.has_classes:
            return "classification", "as the table declares"
        return kind, "as set"

    def _read(
        self, rows: Sequence[Place], wanted: str | None
    ) -> tuple[list[Any], tuple[int | str, ...], str]:
        cells = [(row, row.grid.targets[row.number]) for row in rows]
        kind, values = self.reader.read(self.position, cells, as_text=wanted == "text")
        if empty := [row for row, value in zip(rows, values, strict=True) if value is None]:
            raise self._missing(empty)
        distinct: set[Any] = set(values)
        if len(distinct) == 1:
            raise UsageError(
                f"The target {self.name!r} is {values[0]!r} in every row: nothing to learn."
            )
        repeats = len(distinct) <= len(values) / 2
        whole = all(isinstance(value, int) for value in distinct)
        few = (len(distinct) <= FEW_CLASSES and repeats) or name_key(self.name) in CLASS_NAMES
        # Texts that start with a digit may be numbers with units, which the user should mend.
        in_words = sum(not _STARTS_AS_NUMBER.match(str(v)) for v in values) > len(values) / 2
        may_be_free = not wanted or (self.metric == "accuracy" and not self._has_classes)
        if wanted == "text" or (may_be_free and in_words and not repeats):
            return [tidy(str(value)) for value in values], (), "texts that seldom repeat"
        if kind == "number":
            if wanted == "regression" or (not wanted and not (whole and few)):
                return values, (), "numbers"
            if self.metric and not (self._has_classes or few):
                raise UsageError(
                    f"The metric {self.metric} is for classes, and {self.name!r} holds numbers. "
                    "Choose mse, mae or r2. If they are classes, set kind=classification."
                )
            if whole:
                return values, tuple(sorted(distinct)), "a few whole numbers"
        elif wanted == "regression" or not (wanted or repeats):
            examples = some([repr(value) for value in dict.fromkeys(values)], 3)
            remedy = "choose a metric for them" if self.metric else "set kind=classification"
            raise UsageError(
                f"The target {self.name!r} holds {kind} values, such as {examples}. For a "
                f"regression, make each a plain number. If they are classes, {remedy}. "
                "If they are free text, set kind=text."
            )
        classes = self._classes(map(str, values))
        self._refuse_remarks(rows, classes)
        return classes, tuple(sorted(set(classes))), "text"

    @property
    def _has_classes(self) -> bool:
        return self.options.kind == "classification" or self.reader.grid.has_classes

    def _refuse_remarks(self, rows: Sequence[Place], classes: Sequence[str]) -> None:
        """A footnote, or the second line of a cell, would be a class of one row with no inputs."""
        sizes, lone = Counter(classes), defaultdict(list)
        for row, label in zip(rows, classes, strict=True):
            if sizes[label] == 1:
                lone[row.grid.unit].append(row)
        for places in lone.values():
            grid = places[0].grid
            for number, cells in grid.fetch([place.number for place in places]):
                if len(said := filled(cells)) == 1:
                    raise UsageError(
                        f"There is only {str(said[0])[:40]!r} in {Place(grid, number)}, and no "
                        "other row has that class. Delete it, or join it to the row above."
                    )

    def _classes(self, texts: Iterable[str]) -> list[str]:
        """Yes, YES and "yes." are one class, in its commonest spelling. A and a are two."""

        def key(label: str) -> str:
            return normalize("NFKC", label).casefold().removesuffix(".") if label[1:] else label

        labels = list(map(tidy, texts))
        usual: dict[str, str] = {}
        for label, _ in Counter(labels).most_common():
            if usual.setdefault(key(label), label) != label:
                self.notes.append(f"The class {label!r} is read as {usual[key(label)]!r}.")
        return [usual[key(label)] for label in labels]

    def _missing(self, rows: Sequence[Place], way_out: str = "") -> UsageError:
        grid, number = rows[0]
        ((_, cells),) = grid.fetch([number])
        more = f", and in {len(rows) - 1:,} more" if len(rows) > 1 else ""
        mark = grid.targets[number]
        as_class = f" If {mark!r} is a class, set text={self.name}."
        return UsageError(
            f"The target {self.name!r} is empty in {rows[0]} "
            f"({some([str(cell)[:30] for cell in filled(cells)], 3)}){more}. Fill in or delete "
            f"such rows{way_out}." + ("" if is_blank(mark) else as_class)
        )


def answers_in(cell: str) -> str | list[str]:
    """A cell that is a JSON list of texts holds several accepted answers."""
    with suppress(msgspec.DecodeError):
        return [*filter(None, map(tidy, msgspec.json.decode(cell, type=list[str])))] or cell
    return cell
