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
    table: Table = Field(description="In a suite's file: a path, or a `datasets` name.")
    target: str = Field(min_length=1, description="The column to predict.")
    test: Table = Field(default=None, description="A table of the test rows.")
    metric: str | None = Field(default=None, description="What the predictions are scored by.")
    kind: Literal["regression", "classification", "text"] | None = Field(
        default=None, description="The kind of task."
    )
    columns: Names = Field(default=(), description="The inputs, in order, as in `Town,Area`.")
    ignore: Names = Field(default=(), description="Columns to leave out.")
    text: Names = Field(default=(), description="Columns to take as written.")
    train_size: int | None = Field(default=None, ge=2, le=MAX_ROWS, description="Training rows.")
    test_size: int | None = Field(default=None, ge=1, le=MAX_ROWS, description="Test rows.")
    skip_unlabelled: bool = Field(default=False, description="Leave out rows with no target.")
    header: bool | None = Field(default=None, description="Whether a row names the columns.")
    sheet: str | None = Field(default=None, description="The sheet of a workbook.")
    subset: str | None = Field(default=None, description="The configuration of a `datasets` name.")
    encoding: str = Field(default="utf-8-sig", description="Of a text file, such as `cp1252`.")
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, where the file leaves `1.250` open."
    )
    dates: Literal["day-first", "month-first"] | None = Field(
        default=None, description="Their order, where the file leaves `01/02/2024` open."
    )
