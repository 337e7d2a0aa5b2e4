"""What users can say about a table, on the command line or in a suite's file."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field

from vmlbench.support.validation import validated

MAX_ROWS = 100_000  # Of a longer table, a fixed sample of this many rows is read.


def _listed(names: Any) -> Any:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Keys(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """Keys that a user types."""

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        return validated(cls, given, "key")


class TableOptions(Keys, frozen=True):
    table: str = Field(min_length=1)
    target: str = Field(min_length=1)
    kind: Literal["regression", "classification"] | None = None
    columns: Names = ()  # The inputs, in the order in which prompts show them.
    ignore: Names = ()
    text: Names = ()  # Columns that are taken as written.
    train_size: int | None = Field(default=None, ge=2, le=MAX_ROWS)
    test_size: int | None = Field(default=None, ge=1, le=MAX_ROWS)
    skip_unlabelled: bool = False
    sheet: str | None = None
    subset: str | None = None  # A configuration of a data set.
    encoding: str = "utf-8-sig"
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
