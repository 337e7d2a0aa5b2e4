"""A search space in a TOML file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, StrictFloat, StrictInt

from vmlbench.errors import UsageError
from vmlbench.hpo.space import Choice, Integer, Logit, Parameter, Real, as_json
from vmlbench.support.small_files import read_small_file, read_toml
from vmlbench.tabular.options import Keys

MAX_PARAMETERS = 50
MAX_CHOICES = 200
EXAMPLE = 'C = { low = 0.01, high = 100.0, scale = "log" } or kernel = ["rbf", "poly"]'


class SpaceFile(Keys, frozen=True):
    estimator: str | None = None
    standardize: bool = False
    fixed: dict[str, Any] = Field(default_factory=dict)
    space: dict[str, Any]

    @classmethod
    def at(cls, path: Path) -> "SpaceFile":
        keys = read_toml(read_small_file(path))
        if "space" not in keys:
            raise UsageError(f"List the parameters under the heading [space], as in {EXAMPLE}.")
        return cls.read(keys)


class _Range(Keys, frozen=True, allow_inf_nan=False):
    low: StrictInt | StrictFloat
    high: StrictInt | StrictFloat
    scale: Literal["linear", "log", "logit"] = "linear"
    step: StrictInt | StrictFloat | None = None
    about: str = ""


def read_space(entries: Mapping[str, Any]) -> dict[str, Parameter]:
    if not 0 < len(entries) <= MAX_PARAMETERS:
        raise UsageError(f"The space needs 1 to {MAX_PARAMETERS} parameters, such as {EXAMPLE}.")
    space = {}
    for name, entry in entries.items():
        try:
            space[name] = _parameter(entry)
        except UsageError as error:
            raise UsageError(f"The parameter {name!r}: {error}") from None
    return space


def with_none(value: Any) -> Any:
    """TOML has no None, so it is written as a text."""
    return None if isinstance(value, str) and value == "None" else value


def _parameter(entry: Any) -> Parameter:
    if isinstance(entry, Mapping):
        keys = _Range.read(entry)
        return replace(_range(keys), about=keys.about)
    if not isinstance(entry, list | tuple):
        raise UsageError(f"Give a range or a list, as in {EXAMPLE}. One value goes under [fixed].")
    values = tuple({as_json(each): each for each in map(with_none, entry)}.values())
    if not 0 < len(values) <= MAX_CHOICES:
        raise UsageError(f"List 1 to {MAX_CHOICES} values, or give a range.")
    return Choice(values)


def _range(keys: _Range) -> Real:
    low, high, scale, step = keys.low, keys.high, keys.scale, keys.step
    if not low < high:
        raise UsageError(f"low must be less than high, not {low} and {high}.")
    if step is not None and (scale != "linear" or not 0 < step <= high - low):
        raise UsageError("A step needs the linear scale, and must be above 0 and fit the range.")
    if scale == "log" and low <= 0:
        raise UsageError(f"A log scale can't start at {low}. Raise low above 0.")
    if scale == "logit":
        if not (low > 0 and high < 1):
            raise UsageError("A logit scale needs a low above 0 and a high below 1.")
        return Logit(low, high)
    if isinstance(low, int) and isinstance(high, int) and isinstance(step, int | None):
        return Integer(low, high, scale == "log", step)
    return Real(low, high, scale == "log", step)
