"""Checking what a user typed against a pydantic model, with a one-line error."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from vmlbench.errors import UsageError, unknown

ModelT = TypeVar("ModelT", bound=BaseModel)


def validated(kind: type[ModelT], given: Mapping[str, Any], noun: str) -> ModelT:
    """Make a `kind`, or raise `UsageError`. `noun` is what users call one of its fields."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        # A misspelt name goes first, since it also makes the right one missing.
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    names = list(_names(kind))
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        raise unknown(noun, place, names)
    if fault["type"] == "missing":
        raise UsageError(f"The {noun} {place!r} is missing.")
    cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
    if not place:
        raise UsageError(f"Bad {noun}s: {cause}.")
    subject = max((name for name in names if f"{place}.".startswith(f"{name}.")), default=place)
    field = kind.model_fields.get(subject)
    if not kind.model_config.get("hide_input_in_errors"):  # It may be a password.
        subject += f"={fault['input']!r}"
    meaning = f" ({field.description})" if field and field.description else ""
    raise UsageError(f"Bad value for {subject}: {cause}.{meaning}")


def _names(kind: type[BaseModel]) -> Iterator[str]:
    """Name the fields, and those of the models among them, as in `price.input`."""
    for name, field in kind.model_fields.items():
        yield name
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from (f"{name}.{part}" for part in inner.model_fields)
