"""What may be tuned, and the check that a configuration lies inside it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from vmlbench.parsing import UnreadableError

Config = dict[str, Any]


@dataclass(frozen=True)
class Real:
    low: float
    high: float
    log: bool = False
    step: float | None = None
    about: str = field(default="", kw_only=True)

    @property
    def domain(self) -> str:
        return self._describe("a number")

    def _describe(self, kind: str) -> str:
        steps = f" in steps of {self.step}" if self.step else ""
        scale = " (log scale)" if self.log else ""
        return f"{kind} from {self.low} to {self.high}{steps}{scale}"

    def accept(self, value: object) -> float:
        """Return `value` in its one canonical type, or raise `ValueError`. Nothing is clipped."""
        if isinstance(value, bool) or not isinstance(value, int | float | str):
            raise ValueError(value)
        number = float(value) + 0.0  # Adding zero turns -0.0 into 0.0.
        if not self.low <= number <= self.high:
            raise ValueError(value)
        if self.step and abs((steps := (number - self.low) / self.step) - round(steps)) > 1e-8:
            raise ValueError(value)
        return number


@dataclass(frozen=True)
class Integer(Real):
    low: int
    high: int
    step: int | None = None

    @property
    def domain(self) -> str:
        return self._describe("an integer")

    def accept(self, value: object) -> int:
        number = super().accept(value)
        if not number.is_integer():
            raise ValueError(value)
        return int(number)


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]
    about: str = field(default="", kw_only=True)

    @property
    def domain(self) -> str:
        return "one of " + ", ".join(as_json(value) for value in self.values)

    def accept(self, value: object) -> Any:
        for choice in self.values:
            if choice == value and isinstance(choice, bool) == isinstance(value, bool):
                return choice
        alike = [choice for choice in self.values if str(choice).lower() == str(value).lower()]
        (choice,) = alike  # A ValueError unless exactly one is spelt so.
        return choice


Parameter = Real | Choice
Space = Mapping[str, Parameter]


def check(space: Space, config: Mapping[str, object]) -> Config:
    """Return `config` in canonical types and order, or raise with all that is wrong with it."""
    faults = [f"{as_json(name)} is not a parameter" for name in config if name not in space]
    accepted = {}
    for name, parameter in space.items():
        if name not in config:
            faults.append(f"{as_json(name)} is missing")
            continue
        try:
            accepted[name] = parameter.accept(config[name])
        except (ValueError, OverflowError):
            given = as_json(config[name])
            faults.append(f"{as_json(name)} must be {parameter.domain}, not {given}")
    if faults:
        raise UnreadableError("; ".join(faults), "invalid")
    return accepted


def contains(space: Space, config: Config) -> bool:
    try:
        check(space, config)
    except UnreadableError:
        return False
    return True


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
