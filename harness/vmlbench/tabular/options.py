"""What users can say about a table, on the command line or in a suite's file."""

from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field

from vmlbench.support.validation import validated

MAX_ROWS = 100_000  # Of a longer table, a fixed sample of this many rows is read.


def _listed(names: Any) -> Any:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


def _table(table: Any) -> Any:
    if isinstance(table, str | PathLike) and table:
        return str(table)
    if not hasattr(table, "columns"):
        raise ValueError("It must be a file, a `datasets` name or a data frame")
    return table


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Table = Annotated[Any, BeforeValidator(_table)]


def title_of(table: Any) -> str:
    return table if isinstance(table, str) else "the data frame"


class Keys(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """Keys that a user types."""

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        return validated(cls, given, "key")


class TableOptions(Keys, frozen=True):
    table: Table
    target: str = Field(min_length=1)
    test: Table = None  # The test rows, if they aren't drawn from `table`.
    metric: str | None = None
    kind: Literal["regression", "classification", "text"] | None = None
    columns: Names = ()  # The inputs, in the order in which prompts show them.
    ignore: Names = ()
    text: Names = ()  # Columns that are taken as written.
    train_size: int | None = Field(default=None, ge=2, le=MAX_ROWS)
    test_size: int | None = Field(default=None, ge=1, le=MAX_ROWS)
    skip_unlabelled: bool = False
    header: bool | None = None  # Whether a row names the columns.
    sheet: str | None = None
    subset: str | None = None  # A configuration of a data set.
    encoding: str = "utf-8-sig"
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
