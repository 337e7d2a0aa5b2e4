"""A space as the unit cube, with an axis for each parameter on its own scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vmlbench.hpo.space import Choice, Config, Integer, Parameter, Real, Space, as_json

Array = NDArray[np.float64]
MOST_STEPS = 1001  # Of a parameter that has more, the surrogate considers so many.


@dataclass(frozen=True)
class Cube:
    space: Space

    def points(self, configs: Sequence[Config]) -> Array:
        """A number out of range goes to the nearest end, and a missing value to the middle."""
        rows = [
            [_position(p, each.get(name)) for name, p in self.space.items()] for each in configs
        ]
        return np.array(rows).reshape(len(configs), len(self.space))

    def config(self, point: Array) -> Config:
        return {name: p.at(u) for (name, p), u in zip(self.space.items(), point, strict=True)}

    def snapped(self, points: Array) -> Array:
        """Move each point to the nearest one that is a configuration."""
        columns = zip(self.space.values(), np.clip(points, 0, 1).T, strict=True)
        return np.column_stack([_snapped(parameter, column) for parameter, column in columns])

    def features(self, points: Array) -> Array:
        """Give each choice a column of its own, so that none lies between two others."""
        columns = [
            np.eye(len(p.values))[_index(p, column)] / 2 if isinstance(p, Choice) else column
            for p, column in zip(self.space.values(), points.T, strict=True)
        ]
        return np.column_stack(columns)


def _position(parameter: Parameter, value: object) -> float:
    if isinstance(parameter, Choice):
        known = as_json(value) in map(as_json, parameter.values)
        return parameter.position(value) if known else 0.5
    return (
        parameter.position(min(max(value, parameter.low), parameter.high))
        if isinstance(value, int | float)
        else 0.5
    )


def _snapped(parameter: Parameter, positions: Array) -> Array:
    if isinstance(parameter, Choice):
        return (_index(parameter, positions) + 0.5) / len(parameter.values)
    if parameter.step or isinstance(parameter, Integer) or parameter.low == parameter.high:
        steps = _steps(parameter)
        return steps[np.searchsorted((steps[:-1] + steps[1:]) / 2, positions)]
    return positions


@lru_cache(maxsize=256)
def _steps(parameter: Real) -> Array:
    values = {parameter.at(position) for position in np.linspace(0, 1, MOST_STEPS)}
    return np.array([parameter.position(value) for value in sorted(values)])


def _index(choice: Choice, positions: Array) -> NDArray[np.int_]:
    return np.minimum(positions * len(choice.values), len(choice.values) - 1).astype(int)
