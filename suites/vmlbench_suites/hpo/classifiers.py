"""The article's two tasks: an SVC and XGBoost on 20 Newsgroups."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self
from weakref import WeakValueDictionary

from vmlbench.hpo.classification import Classification
from vmlbench.hpo.problem import BEST_ERROR
from vmlbench.hpo.space import Choice, Config, Integer, Real
from vmlbench.task import Task

if TYPE_CHECKING:
    from vmlbench.hpo.fits import Labels, Objective
    from vmlbench_suites.hpo.features import Features

ARTICLE_TRIALS = 10
_DATA = "It sorts posts into 20 newsgroups, from 512-dimensional sentence embeddings."
_TENTHS = [n / 10 for n in range(10)]
_PENALTIES = [0.0, 0.1, 0.5, 1.0, 5.0, 10.0]

_in_use: WeakValueDictionary[object, Any] = WeakValueDictionary()


class Newsgroups(Classification):
    grid: ClassVar[Mapping[str, Sequence[Any]]]  # Of the article's random search.

    def __init__(self, data_dir: Path | None) -> None:
        self.data_dir = data_dir

    @classmethod
    def load(cls, seed: int, data_dir: Path | None) -> Self:
        """All seeds get one object, and so share its features and trial processes."""
        problem: Self = _in_use.setdefault((cls, data_dir), cls(data_dir))
        return problem

    @cached_property
    def features(self) -> "Features":
        from vmlbench_suites.hpo.newsgroups import load_features

        return load_features(self.data_dir)

    @property
    def labels(self) -> "Labels":
        return self.features.test_y

    @property
    def digests(self) -> dict[str, str]:
        # By way of the objective, so that a missing library is reported before any call.
        return {"features": self.objective.identity["data"]}

    def draws(self, seed: int) -> Iterator[Config]:
        """The article's search number `seed`, then further draws from the same grid."""
        from numpy.random import RandomState
        from sklearn.model_selection import ParameterSampler

        generator = RandomState(0)
        for _ in range(seed):
            list(ParameterSampler(self.grid, ARTICLE_TRIALS, random_state=generator))
        further = RandomState([1, seed])  # The article's stream goes on to the next seed's draws.
        while True:
            for draw in ParameterSampler(self.grid, ARTICLE_TRIALS, random_state=generator):
                yield {name: draw[name] for name in self.grid}
            generator = further


class NewsgroupsSvc(Newsgroups):
    description = f"You are tuning scikit-learn's support vector classifier, SVC. {_DATA}"
    space = {  # noqa: RUF012
        "C": Real(0.001, 1000, log=True, about="A larger C means weaker regularisation."),
        "kernel": Choice(("poly", "rbf", "sigmoid")),
    }
    grid: ClassVar = {
        # Rounded, since the last digits of a power differ between machines.
        "C": [float(f"{10 ** (n / 3):.11g}") for n in range(-9, 10)],
        "kernel": ["poly", "rbf", "sigmoid"],
    }

    @cached_property
    def objective(self) -> "Objective":
        from vmlbench_suites.hpo.svc import SupportVectors

        return SupportVectors(self.features)


class NewsgroupsXgboost(Newsgroups):
    description = f"You are tuning XGBoost's classifier, with trees of depth 6 at most. {_DATA}"
    rounds = "n_estimators"
    space = {  # noqa: RUF012
        "n_estimators": Integer(50, 950, about="Rounds of boosting."),
        "max_leaves": Integer(1, 491, about="The most leaves in a tree."),
        "min_child_weight": Real(0, 9, about="The least sum of hessians in a leaf."),
        "learning_rate": Real(0.0001, 0.1, log=True, about="It scales each tree's output."),
        "subsample": Real(0.1, 0.9, about="The share of rows that a tree sees."),
        "colsample_bylevel": Real(0, 0.9, about="The share of a tree's columns for each level."),
        "colsample_bytree": Real(0, 0.9, about="The share of columns that a tree sees."),
        "reg_alpha": Real(0, 10, about="The L1 penalty on leaf weights."),
        "reg_lambda": Real(0, 10, about="The L2 penalty on leaf weights."),
    }
    grid: ClassVar = {
        "n_estimators": range(50, 951, 100),
        "max_leaves": range(1, 492, 10),
        "min_child_weight": [float(n) for n in range(10)],
        "learning_rate": [0.0001, 0.001, 0.01, 0.1],
        "subsample": _TENTHS,  # With 0, which learns nothing and lies outside the space.
        "colsample_bylevel": _TENTHS,
        "colsample_bytree": _TENTHS,
        "reg_alpha": _PENALTIES,
        "reg_lambda": _PENALTIES,
    }

    @cached_property
    def objective(self) -> "Objective":
        from vmlbench_suites.hpo.boosting import Boosting

        return Boosting(self.features)


def _has_features(data_dir: Path | None) -> bool:
    from vmlbench_suites.hpo.newsgroups import ready_features

    return ready_features(data_dir) is not None


SVC = Task("newsgroups-svc", BEST_ERROR, NewsgroupsSvc.load, available=_has_features)
XGBOOST = Task("newsgroups-xgboost", BEST_ERROR, NewsgroupsXgboost.load, available=_has_features)
