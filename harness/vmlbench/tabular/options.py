"""What users can say about a table, on the command line or in a suite's file."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from vmlbench.errors import UsageError, unknown

MAX_ROWS = 100_000  # Of a longer table, a fixed sample of this many rows is read.


def _listed(names: Any) -> Any:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else names


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Keys(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """Keys that a user types."""

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        for key in given:
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        try:
            return cls(**given)
        except ValidationError as error:
            fault = error.errors()[0]
            key = str(fault["loc"][0])
            if fault["type"] == "missing":
                raise UsageError(f"The key {key!r} is missing.") from None
            raise UsageError(f"Bad value for {key}, {fault['input']!r}: {fault['msg']}.") from None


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
