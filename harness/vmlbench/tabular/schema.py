"""The columns of a task, and how a row of them is put to a model."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import pstdev
from typing import Literal

from msgspec import structs

from vmlbench.chat import Record
from vmlbench.learning.answers import Answer, Label, Number, Text
from vmlbench.prompts import render_file
from vmlbench.tabular.values import Value

Kind = Literal["number", "date", "text"]

DEFINITION = Path(__file__).with_name("definition.j2")


class Column(Record, frozen=True):
    name: str
    kind: Kind

    def show(self, value: Value) -> str:
        if value is None:
            return "missing"
        if self.kind == "text" or (self.kind == "number" and isinstance(value, str)):
            return json.dumps(str(value), ensure_ascii=False)
        return str(value)


class Schema(Record, frozen=True):
    columns: tuple[Column, ...]
    target: str
    labels: tuple[int | str, ...] = ()  # Of a classification.
    decimals: int = 0  # That a regression asks for.
    free_text: bool = False

    @property
    def answer(self) -> Answer:
        if self.free_text:
            return Text()
        return Label(self.labels) if self.labels else Number(self.decimals)

    @property
    def is_numeric(self) -> bool:
        return all(column.kind == "number" for column in self.columns)

    @property
    def protocol(self) -> dict[str, object]:
        """The task's settings. The epochs are those that Xiao et al. use."""
        text = render_file(DEFINITION, **structs.asdict(self))
        return {"definition": text, "epochs": 5 if self.labels else 2}

    def show(self, row: Sequence[Value]) -> str:
        if len(self.columns) == 1:
            return self.columns[0].show(row[0])
        pairs = zip(self.columns, row, strict=True)
        return ", ".join(f"{column.name} = {column.show(value)}" for column, value in pairs)


def decimals_for(targets: Sequence[float]) -> int:
    """Return the decimals that resolve a hundredth of the targets' spread."""
    return max(0, 2 - math.floor(math.log10(pstdev(map(float, targets)) or 1)))
