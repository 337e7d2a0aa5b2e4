"""An estimator of scikit-learn or XGBoost as plain data: its class and its fixed arguments."""

import inspect
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Self

from vmlbench.errors import UsageError, needs_extra, unknown
from vmlbench.hpo.space import Config

PACKAGES = ("sklearn", "xgboost")  # A file names the class, so it may not name just any code.
CLASS = "estimator_class"  # The key that marks an argument as an estimator, such as a step.


@dataclass(frozen=True)
class Estimator:
    path: str  # Such as `sklearn.svm.SVC`.
    fixed: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Any) -> Self:
        """Describe an estimator by the arguments in which it departs from its class's defaults."""
        kind, given = type(model), model.get_params(deep=False)
        public = [part for part in kind.__module__.split(".") if not part.startswith("_")]
        path = ".".join([*(public[:1] if public[:1] == ["xgboost"] else public), kind.__name__])
        if not public or estimator_class(path) is not kind:
            raise _foreign(kind.__name__)
        needed = {
            name: given[name]
            for name, argument in inspect.signature(kind).parameters.items()
            if argument.default is argument.empty and name in given
        }
        usual = kind(**needed).get_params(deep=False)
        own = (n for n in given if n in needed or repr(given[n]) != repr(usual.get(n, ...)))
        return cls(path, {name: _written(name, given[name]) for name in own})

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @cached_property
    def library(self) -> str:
        """The packages of its classes, with their versions."""
        packages = {estimator_class(path).__module__.partition(".")[0] for path in self._paths()}
        return ", ".join(f"{name} {sys.modules[name].__version__}" for name in sorted(packages))

    def build(self, config: Config) -> Any:
        arguments = {name: _meant(value) for name, value in self.fixed.items()}
        tuned = {name: _meant(value) for name, value in config.items()}
        return estimator_class(self.path)(**arguments).set_params(**tuned)

    def _paths(self) -> Iterator[str]:
        values: list[Any] = [{CLASS: self.path, **self.fixed}]
        for value in values:
            if isinstance(value, dict) and CLASS in value:
                yield value[CLASS]
            if isinstance(value, dict | list):
                values += value.values() if isinstance(value, dict) else value


def estimator_class(name: str) -> Any:
    """Find a class by its path, or by its name alone."""
    from sklearn.base import BaseEstimator
    from sklearn.utils import all_estimators

    path = f"xgboost.{name}" if name.startswith("XGB") else name
    if "." in path and path.partition(".")[0] not in PACKAGES:
        raise _foreign(name)
    if path.startswith("xgboost."):
        with needs_extra("hpo"):
            import xgboost  # noqa: F401
    try:
        kind = resolve_name(path) if "." in path else dict(all_estimators())[path]
    except (ImportError, AttributeError, KeyError, ValueError):
        known = dict(all_estimators())
        raise unknown("estimator", name, [*known, "XGBClassifier", "XGBRegressor"]) from None
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
        raise _foreign(name)
    return kind


def _foreign(name: str) -> UsageError:
    return UsageError(
        f"{name} is not an estimator of scikit-learn or XGBoost. Name one such as sklearn.svm.SVC. "
        "To tune any other model, use the Optuna sampler."
    )


def _written(name: str, value: Any) -> Any:
    if hasattr(value, "get_params") and not isinstance(value, type):
        inner = Estimator.of(value)
        return {CLASS: inner.path, **inner.fixed}
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_written(name, each) for each in value]
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise UsageError(
        f"The estimator's {name}={value!r} can't be stored with its runs. Use a number, a text, a "
        "list or an estimator, or leave it at its default."
    )


def _meant(value: Any) -> Any:
    if isinstance(value, dict) and CLASS in value:
        fixed = {name: each for name, each in value.items() if name != CLASS}
        return Estimator(value[CLASS], fixed).build({})
    if isinstance(value, list):  # scikit-learn takes a pipeline's steps as a list of tuples.
        is_steps = bool(value) and all(isinstance(each, list) for each in value)
        return (list if is_steps else tuple)(map(_meant, value))
    return value
