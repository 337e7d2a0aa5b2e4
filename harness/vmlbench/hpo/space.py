"""What may be tuned, and the check that a configuration lies inside it."""

import json
import math
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from vmlbench.parsing import UnreadableError

Config = dict[str, Any]
RESOLUTION = 2e-4  # The share of a scale by which rounding may move a value.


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

    def position(self, value: float) -> float:
        """Tell where a value lies on the scale, from 0 to 1."""
        start, end = map(self._warp, self._ends)
        return (self._warp(value) - start) / (end - start) if end > start else 0.5

    def at(self, position: float) -> float:
        """Return the allowed value at a position. A uniform position gives a uniform draw."""
        start, end = map(self._warp, self._ends)
        value = self._unwarp(start + min(max(float(position), 0.0), 1.0) * (end - start))
        if not (spacing := self._spacing):
            return self.accept(self.shortened(min(max(value, self.low), self.high)))
        most = int((self.high - self.low) / spacing + 1e-8)
        steps = min(max(round((value - self.low) / spacing), 0), most)
        return self.accept(
            min(max(float(f"{self.low + steps * spacing:.15g}"), self.low), self.high)
        )

    def shortened(self, value: float) -> float:
        """Return the shortest decimal that is as good as `value`, for prompts and logs."""
        if self._spacing:
            return value
        decimals = (float(f"{value:.{digits}g}") for digits in range(1, 18))
        inside = (near for near in decimals if self.low <= near <= self.high)
        here = self.position(value)
        return next(near for near in inside if abs(self.position(near) - here) <= RESOLUTION)

    @property
    def _spacing(self) -> float | None:
        return self.step

    @property
    def _ends(self) -> tuple[float, float]:
        """With steps, the first and the last value get as much of the scale as their neighbours."""
        margin = (self._spacing or 0) / 2
        return max(
            self.low - margin, self.low / 2
        ) if self.log else self.low - margin, self.high + margin

    def _warp(self, value: float) -> float:
        return math.log(value) if self.log else value

    def _unwarp(self, warped: float) -> float:
        return math.exp(warped) if self.log else warped


@dataclass(frozen=True)
class Logit(Real):
    """A share between 0 and 1, whose scale stretches both ends."""

    logit: bool = field(default=True, kw_only=True)  # So that its digest is not a `Real`'s.

    @property
    def domain(self) -> str:
        return f"{super().domain} (logit scale)"

    def _warp(self, value: float) -> float:
        return math.log(value / (1 - value))

    def _unwarp(self, warped: float) -> float:
        return 1 / (1 + math.exp(-warped))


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

    @property
    def _spacing(self) -> int:
        return self.step or 1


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

    def position(self, value: object) -> float:
        """Return the middle of the value's share of the scale from 0 to 1."""
        index = [as_json(choice) for choice in self.values].index(as_json(value))
        return (index + 0.5) / len(self.values)

    def at(self, position: float) -> Any:
        return self.values[min(max(int(position * len(self.values)), 0), len(self.values) - 1)]

    def shortened(self, value: Any) -> Any:
        return value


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


def uniform_draws(space: Space, seed: int) -> Iterator[Config]:
    """Yield configurations that are uniform on each parameter's scale, without end."""
    chance = random.Random(seed)
    while True:
        yield {name: parameter.at(chance.random()) for name, parameter in space.items()}


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
