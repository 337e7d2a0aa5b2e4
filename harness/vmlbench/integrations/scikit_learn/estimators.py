"""Verbalized machine learning as scikit-learn estimators."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, mode
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from vmlbench.api.ask import ask
from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.errors import UsageError, VmlbenchError, unknown
from vmlbench.formulas.evaluation import apply
from vmlbench.integrations.scikit_learn import description_file, prediction
from vmlbench.integrations.scikit_learn.arrays import cells_of, columns_of, rows_by_name
from vmlbench.integrations.scikit_learn.description_file import Head
from vmlbench.methods.trace import Trace
from vmlbench.methods.vml import VML
from vmlbench.own.stored import OwnFolder
from vmlbench.runner.items import complete_run, from_options
from vmlbench.store.runs import StoredRun, find_run
from vmlbench.support.downloads import cache_folder
from vmlbench.tabular.schema import Schema, decimals_for
from vmlbench.tabular.split import Split
from vmlbench.tabular.values import plain


class UnansweredError(VmlbenchError):
    """Too many rows got no readable answer for the predictions to mean anything."""


class UnansweredWarning(UserWarning):
    """A few rows got no readable answer."""


class _VMLEstimator(BaseEstimator):  # type: ignore[misc]
    """Every call is journalled under `results`, so the same fit or row is never paid for twice."""

    description_: str
    _head: Head

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        optimizer: str | None = None,
        prior: str = "",
        epochs: int | None = None,
        batch_size: int = 10,
        settings: Mapping[str, Any] | None = None,
        digits: int = 6,
        max_unanswered: float = 0.1,
        random_state: Any = 0,
        results: str | Path | None = None,
        run_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.optimizer = optimizer
        self.prior = prior
        self.epochs = epochs
        self.batch_size = batch_size
        self.settings = settings
        self.digits = digits
        self.max_unanswered = max_unanswered
        self.random_state = random_state
        self.results = results
        self.run_options = run_options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        """Learn `description_` from rows of numbers, text and dates, or from a list of texts."""
        method = VML.with_settings(self._settings())
        table, cells = cells_of(X)
        validate_data(self, table, y, skip_check_array=True)
        name = y.name if isinstance(getattr(y, "name", None), str) else "y"
        targets, labels, classes = self._targets(column_or_1d(y, warn=True))
        check_consistent_length(cells, targets)
        columns = columns_of(cells, getattr(self, "feature_names_in_", None))
        schema = Schema(columns, name, labels, 0 if labels else decimals_for(targets))
        shown = self._shown(schema, cells, self.digits)
        order = check_random_state(self.random_state).permutation(len(shown))
        numbers = _numbers(cells) if method.formula else [()] * len(shown)
        split = Split(schema, tuple((shown[n], targets[n], numbers[n]) for n in order), ())

        options = {**self._options, "optimizer": self.optimizer, "results": self._results}
        runner, selection = from_options(options)
        OwnFolder(self._results).keep_split(split)
        run = complete_run(split.task(), method, (), runner, selection)
        named = hasattr(self, "feature_names_in_")
        self._adopt(Head(schema, _fallback(split), self.digits, named, classes))
        self._learned(run)
        if not self.description_:
            message = f"The optimizer gave no readable description. See vmlbench show {run.folder}"
            warnings.warn(message, UnansweredWarning, stacklevel=2)
        return self

    def ask(self, *questions: str, step: int | None = None) -> list[str]:
        """Ask the optimizer about a step of the fit, by default the last. Return each answer."""
        check_is_fitted(self, "run_")
        options = {**self._options, "model": self.optimizer or self.model}
        return ask(str(self.run_), *questions, step=step, results=self.run_.parent, **options)

    def save(self, path: str | Path) -> None:
        """Write the description to a text file, which can be edited and given to `load`."""
        check_is_fitted(self, "description_")
        head = replace(self._head, prior=self.prior, settings=dict(self.settings or {}))
        description_file.save(Path(path), head, self.description_)

    @classmethod
    def load(cls, path: str | Path, model: str, **params: Any) -> Self:
        """Make an estimator that predicts by a saved description, with no fit."""
        head, text = description_file.load(Path(path))
        estimator = cls._from_head(head, model, params)
        estimator.description_ = text
        return estimator

    @classmethod
    def from_run(cls, run: str, model: str, results: str | Path = "results", **params: Any) -> Self:
        """Make an estimator from a run of `vml` on a table. It finds columns by their names."""
        stored = find_run(Path(results), run)
        split = OwnFolder(stored.folder.parent).split(stored.manifest.task)
        if not (split and stored.complete and stored.manifest.method == VML.name):
            raise UsageError(f"{stored.id} is no complete run of vml on a table. Name one that is.")
        protocol = VML.with_settings(split.schema.protocol)
        settings = VML.restore(stored.manifest.settings).differences(protocol)
        prior, labels = settings.pop("prior", ""), split.schema.labels
        head = Head(split.schema, _fallback(split), 15, True, labels, prior, settings)
        estimator = cls._from_head(head, model, {"results": stored.folder.parent, **params})
        estimator._learned(stored)
        return estimator

    @classmethod
    def _from_head(cls, head: Head, model: str, params: Mapping[str, Any]) -> Self:
        if bool(head.task.labels) != issubclass(cls, ClassifierMixin):
            right = VMLClassifier if head.task.labels else VMLRegressor
            raise UsageError(f"That description is one for {right.__name__}. Open it with that.")
        saved = {"prior": head.prior, "settings": head.settings or None, "digits": head.digits}
        estimator = cls(model, **{**saved, **params})
        estimator._adopt(head)
        return estimator

    def _adopt(self, head: Head) -> None:
        self._head = head
        self.n_features_in_ = len(head.task.columns)

    def _learned(self, run: StoredRun) -> None:
        trace = Trace.read(run.details())
        self.run_, self.steps_, self.description_ = run.folder, trace.steps, trace.description

    def _targets(self, y: Any) -> tuple[list[Any], tuple[Any, ...], tuple[Any, ...]]:
        """Return the targets as prompts show them, the labels, and the class of each label."""
        raise NotImplementedError

    def _answers(self, X: Any) -> list[Any]:  # noqa: N803
        check_is_fitted(self, "description_")
        head = self._head
        if head.named and not hasattr(self, "feature_names_in_"):
            X = rows_by_name(X, head.task.columns)  # noqa: N806
        table, cells = cells_of(X)
        validate_data(self, table, skip_check_array=True, reset=False)
        if VML.with_settings(self._settings()).formula:
            return apply(self.description_, head.task.answer, _numbers(cells))
        return prediction.predict(
            head.task,
            {**self._settings(), "description": self.description_},
            self._shown(head.task, cells, head.digits),
            {**self._options, "results": OwnFolder(self._results).unscored("predictions")},
        )

    def _filled(self, answers: Sequence[Any]) -> list[Any]:
        """Give the fallback to rows with no answer, unless it would do the predicting."""
        if missing := answers.count(None):
            fact = f"{missing} of {len(answers)} rows got no readable answer"
            if missing > self.max_unanswered * len(answers):
                raise UnansweredError(
                    f"{fact}. Try another model, or raise max_unanswered to give such rows "
                    f"{self._head.fallback!r}."
                )
            message = f"{fact}, and are given {self._head.fallback!r}."
            warnings.warn(message, UnansweredWarning, stacklevel=3)
        return [self._head.fallback if answer is None else answer for answer in answers]

    @staticmethod
    def _shown(schema: Schema, cells: Sequence[Sequence[Any]], digits: int) -> list[str]:
        return [schema.show([plain(cell, digits) for cell in row]) for row in cells]

    def _settings(self) -> dict[str, Any]:
        for key in (self.settings or {}).keys() - VML.model_fields.keys():
            raise unknown("setting", key, VML.model_fields)
        epochs = {} if self.epochs is None else {"epochs": self.epochs}
        given = {"prior": self.prior, "batch_size": self.batch_size, **epochs}
        return {**given, **(self.settings or {})}

    @property
    def _options(self) -> dict[str, Any]:
        return {"model": self.model, **(self.run_options or {})}

    @property
    def _results(self) -> Path:
        return cache_folder("estimators") if self.results is None else Path(self.results)


class VMLRegressor(RegressorMixin, _VMLEstimator):  # type: ignore[misc]
    """A regressor whose model is a description in words. docs/estimators.md has its parameters."""

    def _targets(self, y: Any) -> tuple[list[Any], tuple[Any, ...], tuple[Any, ...]]:
        numbers = check_array(y, dtype=float, ensure_2d=False, input_name="y")
        return [plain(number, self.digits) for number in numbers.tolist()], (), ()

    def predict(self, X: Any) -> Any:  # noqa: N803
        return np.array(self._filled(self._answers(X)), dtype=float)


class VMLClassifier(ClassifierMixin, _VMLEstimator):  # type: ignore[misc]
    """A classifier whose model is a description in words. docs/estimators.md has its parameters."""

    def _targets(self, y: Any) -> tuple[list[Any], tuple[Any, ...], tuple[Any, ...]]:
        check_classification_targets(y)
        unique, positions = np.unique(y, return_inverse=True)
        classes = tuple(unique.tolist())
        labels = tuple(own if isinstance(own, str) else plain(own) for own in classes)
        return [labels[n] for n in positions], labels, classes

    def _adopt(self, head: Head) -> None:
        super()._adopt(head)
        self.classes_ = np.array(head.classes)

    def predict(self, X: Any) -> Any:  # noqa: N803
        labels = self._filled(self._answers(X))
        return self.classes_[list(map(self._head.task.labels.index, labels))]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """Return the accuracy. A row with no readable answer counts as wrong."""
        check_consistent_length(X, y, sample_weight)
        answers = self._answers(X)
        classes = dict(zip(self._head.task.labels, self._head.classes, strict=True))
        pairs = zip(answers, column_or_1d(y), strict=True)
        right = [answer is not None and classes[answer] == target for answer, target in pairs]
        return float(np.average(right, weights=sample_weight))


def _numbers(cells: Sequence[Sequence[Any]]) -> list[tuple[float, ...]]:
    """Return the rows as a formula takes them."""
    rows = [[plain(cell, 15) for cell in row] for row in cells]
    numbers = [tuple(float(v) for v in row if isinstance(v, int | float)) for row in rows]
    if any(len(found) < len(row) for found, row in zip(numbers, rows, strict=True)):
        raise UsageError(
            "A formula needs a number in every cell. Encode text and fill gaps first, as with "
            "OneHotEncoder and SimpleImputer."
        )
    return numbers


def _fallback(split: Split) -> Any:
    targets: list[Any] = [target for _, target, _ in split.train]
    return mode(targets) if split.schema.labels else fmean(targets)
