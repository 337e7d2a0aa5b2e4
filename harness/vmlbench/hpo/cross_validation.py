"""A problem whose score is an estimator's cross-validated error, fitted in trial processes."""

import math
import warnings
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np
import sklearn
from threadpoolctl import threadpool_limits

from vmlbench.hpo.estimators import Estimator
from vmlbench.hpo.fits import Objective, SharedFitter
from vmlbench.hpo.folds import FOLDS, Array, Fold, Rows
from vmlbench.hpo.problem import Evaluate, Problem, Score, TrialError, error_name
from vmlbench.hpo.space import Config, Space, uniform_draws
from vmlbench.support.hashing import digest
from vmlbench.task import ACCURACY, MSE, Metric

DIGITS = 10  # Of an error. Sums in another order differ beyond them, and would break ties.


class FoldFits(Objective):
    """Any estimator on any of these tables, so that many problems can share trial processes."""

    library = f"scikit-learn {sklearn.__version__}"

    def __init__(self, tables: Iterable[Rows]) -> None:
        self.tables = {rows.digest: rows for rows in tables}

    @property
    def identity(self) -> dict[str, Any]:
        return {"library": self.library}

    def fit(self, config: Config) -> Iterator[tuple[Config, Array]]:
        """Yield the predictions for all folds, one after the other."""
        rows, estimator = self.tables[config["rows"]], Estimator(*config["estimator"])
        _use_one_thread(estimator.library)
        predictions: list[Array] = []
        with warnings.catch_warnings(action="ignore"):  # A search tries poor settings on purpose.
            for fold in _folds(rows, held_out=config["held_out"]):
                # The first fit checks the settings. Checks take longer than a small fit itself.
                with sklearn.config_context(skip_parameter_validation=bool(predictions)):
                    predictions.append(fold.predictions(estimator.build(config["config"])))
        yield config, np.concatenate(predictions)


def shared_fitter(*tables: Rows) -> SharedFitter:
    """Make the trial processes for all problems on these tables."""
    return SharedFitter(lambda: FoldFits(tables))


class CrossValidated(Problem):
    """A trial's error is the mean over the folds of a loss, or of one minus a score."""

    def __init__(
        self,
        model: Estimator,
        space: Space,
        rows: Rows,
        *,
        starts: Sequence[Config] = (),
        tested_after: Sequence[int] = (),
        metric: Metric | None = None,
        fitter: SharedFitter | None = None,
    ) -> None:
        self.model, self.space, self.rows, self.starts = model, space, rows, starts
        self.metric = metric or (ACCURACY if rows.has_classes else MSE)
        self._fitter = fitter or shared_fitter(rows)
        self.estimator, self.facts, self.tested_after = model.name, rows.facts, tested_after
        self.score_name = f"cross-validated {error_name(self.metric)}"
        self.description = _describe(model, rows)

    @property
    def digests(self) -> dict[str, str]:
        return {
            "rows": self.rows.digest,
            "objective": digest([self.model.path, self.model.fixed, self.metric.name]),
            "train": digest(self.starts),
        }

    def draws(self, seed: int) -> Iterator[Config]:
        return uniform_draws(self.space, seed)

    def rounded(self, config: Config) -> Config:
        return {name: self.space[name].shortened(value) for name, value in config.items()}

    @asynccontextmanager
    async def evaluator(self) -> AsyncIterator[Evaluate]:
        async with self._fitter.in_use():
            yield self._score

    async def test(self, config: Config, time_limit: float) -> float:
        return (await self._score(config, time_limit, held_out=True)).error

    async def _score(self, config: Config, time_limit: float, *, held_out: bool = False) -> Score:
        job = {
            "rows": self.rows.digest,
            "estimator": [self.model.path, self.model.fixed],
            "library": self.model.library,
            "config": config,
            "held_out": held_out,
        }
        fit = await self._fitter.fit(job, time_limit)
        targets = [fold.test_y for fold in _folds(self.rows, held_out=held_out)]
        parts = np.split(
            fit.predictions, np.cumsum([len(part) for part in targets[:-1]], dtype=int)
        )
        error = float(f"{fmean(map(self._error, targets, parts)):.{DIGITS}g}")
        if not math.isfinite(error):
            raise TrialError("its predictions were not finite")
        seconds = round(fit.cpu_seconds, 2)
        return Score(error, error, cpu_seconds=seconds, fitted_with=self.model.library)

    def _error(self, targets: Array, predictions: Array) -> float:
        assert self.metric.compute
        if not np.isfinite(predictions).all():
            return math.inf
        value = self.metric.compute(targets.tolist(), predictions.tolist())
        return value if self.metric.is_loss else 1 - value


def _folds(rows: Rows, *, held_out: bool) -> list[Fold]:
    return [rows.held_out] if held_out else rows.folds


@cache
def _use_one_thread(library: str) -> None:
    """Each core has a process of its own. A library that was loaded since needs the limit too."""
    threadpool_limits(1)


def _describe(model: Estimator, rows: Rows) -> str:
    facts = rows.facts
    fixed = ", ".join(f"{name}={value!r}" for name, value in model.fixed.items())
    target = f"{facts.classes} classes" if facts.classes else "a number"
    return (
        f"You are tuning {model.path}({fixed}). It predicts "
        f"{target} from {facts.columns} columns, and is scored by {FOLDS}-fold cross-validation on "
        f"{facts.rows:,} rows.{' The columns are standardised.' if rows.standardize else ''}"
    )
