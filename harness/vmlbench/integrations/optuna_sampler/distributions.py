"""Optuna's distributions and values in the terms of a prompt, and back."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from vmlbench.hpo.space import Choice, Config, Integer, Parameter, Real, as_json


def parameter(values: BaseDistribution) -> Parameter:
    if isinstance(values, CategoricalDistribution):
        return Choice(tuple(map(written, values.choices)))
    if isinstance(values, IntDistribution):
        step = values.step if values.step > 1 else None
        return Integer(int(values.low), int(values.high), values.log, step)
    assert isinstance(values, FloatDistribution)
    return Real(float(values.low), float(values.high), values.log, values.step)


def written(value: Any) -> Any:
    """Return a value as JSON can hold it. A choice may be any object, such as a class."""
    if type(value) is float and math.isfinite(value):  # By far the most common.
        return value
    if isinstance(value, np.generic):
        return written(value.item())
    if isinstance(value, list | tuple):
        return list(map(written, value))
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return getattr(value, "__name__", None) or str(value)


def written_config(params: Mapping[str, Any]) -> Config:
    return {name: written(value) for name, value in params.items()}


def meant(value: Any, values: BaseDistribution) -> Any:
    """Return the choice that a written value stands for."""
    if not isinstance(values, CategoricalDistribution):
        return value
    return next(choice for choice in values.choices if as_json(written(choice)) == as_json(value))
