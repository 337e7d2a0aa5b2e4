"""A scikit-learn style estimator, named by its class and its fixed arguments."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from vmlbench.hpo.space import Config


@dataclass(frozen=True)
class Estimator:
    path: str  # Such as `sklearn.svm.SVC`.
    fixed: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @cached_property
    def library(self) -> str:
        """The package of its class, with the version."""
        resolve_name(self.path)
        package = self.path.partition(".")[0]
        return f"{package} {getattr(sys.modules[package], '__version__', '')}".strip()

    def build(self, config: Config) -> Any:
        return resolve_name(self.path)(**self.fixed).set_params(**config)
