"""Verbalized machine learning as scikit-learn estimators."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, mode
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from vmlbench.api.ask import ask
from vmlbench.chat import Usage
from vmlbench.errors import UsageError, VmlbenchError
from vmlbench.formulas.evaluation import apply
from vmlbench.integrations.scikit_learn import description_file, dry_run
from vmlbench.integrations.scikit_learn.arrays import cells_of, columns_of, rows_by_name
from vmlbench.integrations.scikit_learn.description_file import Head
from vmlbench.integrations.scikit_learn.parameters import Parameters
from vmlbench.integrations.scikit_learn.prediction import Predict, Predictions
from vmlbench.integrations.scikit_learn.probabilities import WeighLabels, led_by
from vmlbench.learning.answers import Text
from vmlbench.learning.dataset import Example
from vmlbench.methods.trace import Trace
from vmlbench.methods.vml import VML
from vmlbench.own.stored import OwnFolder
from vmlbench.reporting.run_view import step_rows
from vmlbench.reporting.terminal import open_console, print_tables
from vmlbench.store.runs import StoredRun, find_run
from vmlbench.tabular.grid import tidy
from vmlbench.tabular.schema import Schema, decimals_for
from vmlbench.tabular.split import Split
from vmlbench.tabular.values import plain


class UnansweredError(VmlbenchError):
    """Too many rows got no readable answer for the predictions to mean anything."""


class UnansweredWarning(UserWarning):
    """A few rows got no readable answer."""


class _VMLEstimator(Parameters):
    """Every call is journalled under `results`, so the same fit or row is never paid for twice."""

    description_: str
    _head: Head

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "description_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        """Learn `description_` from rows of numbers, text and dates, or from a list of texts."""
        method = VML.with_settings(self._settings())
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # A fit that fails must not leave an earlier one's description.
        table, cells = cells_of(X)
        validate_data(self, table, y, skip_check_array=True)
        name = y.name if isinstance(getattr(y, "name", None), str) else "y"
        targets, labels, classes = self._targets(column_or_1d(y, warn=True))
        check_consistent_length(cells, targets)
        columns = columns_of(cells, getattr(self, "feature_names_in_", None))
        free_text = isinstance(self, VMLTextPredictor)
        decimals = 0 if labels or free_text else decimals_for(targets)
        schema = Schema(columns, name, labels, decimals, free_text)
        shown = self._shown(schema, cells, self.digits)
        order = check_random_state(self.random_state).permutation(len(shown))
        numbers = _numbers(cells) if method.formula else [()] * len(shown)
        split = Split(schema, tuple((shown[n], targets[n], numbers[n]) for n in order), ())

        options = {**self._options, "optimizer": self.optimizer, "results": self._results}
        if options.get("dry_run"):
            self.estimate_ = dry_run.estimate(split.task(), method, (), options)
            print_tables(self.estimate_.tables, open_console())
            return self
        OwnFolder(self._results).keep_split(split)
        run = dry_run.complete_unless_dry(split.task(), method, (), options)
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
        if self._options.get("dry_run"):
            raise UsageError(f"A dry run asks no question. {dry_run.GO_AHEAD}")
        options = {**dry_run.for_real(self._options), "model": self.optimizer or self.model}
        return ask(str(self.run_), *questions, step=step, results=self.run_.parent, **options)

    def save(self, path: str | Path) -> None:
        """Write the description to a text file, which can be edited and given to `load`."""
        check_is_fitted(self, "description_")
        settings = self._settings()
        head = replace(self._head, prior=settings.pop("prior", ""), settings=settings)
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
        kinds = {"number": VMLRegressor, "label": VMLClassifier, "text": VMLTextPredictor}
        if not issubclass(cls, right := kinds[head.task.answer.kind]):
            raise UsageError(f"That description is one for {right.__name__}. Open it with that.")
        saved = {
            "prior": head.prior or None,
            "settings": head.settings or None,
            "digits": head.digits,
        }
        estimator = cls(model, **{**saved, **params})
        estimator._adopt(head)
        return estimator

    def _adopt(self, head: Head) -> None:
        self._head = head
        self.n_features_in_ = len(head.task.columns)

    def _learned(self, run: StoredRun) -> None:
        trace = Trace.read(run.details())
        self.run_, self.steps_, self.description_ = run.folder, trace.steps, trace.description
        self.history_ = step_rows(trace)
        spending = run.result.spending.values()
        costs = [spent.cost for spent in spending if spent.cost is not None]
        self.cost_ = sum(costs) if len(costs) == len(spending) else None
        self.calls_ = sum(spent.calls for spent in spending)
        self.usage_ = Usage.total(spent.usage for spent in spending)

    def _targets(self, y: Any) -> tuple[list[Any], tuple[Any, ...], tuple[Any, ...]]:
        """Return the targets as prompts show them, the labels, and the class of each label."""
        raise NotImplementedError

    def _cells(self, X: Any) -> list[list[Any]]:  # noqa: N803
        message = f"%(name)s has made a dry run, and is not fitted. {dry_run.GO_AHEAD}"
        check_is_fitted(self, msg=message if hasattr(self, "estimate_") else None)
        head = self._head
        if head.named and not hasattr(self, "feature_names_in_"):
            X = rows_by_name(X, head.task.columns)  # noqa: N806
        table, cells = cells_of(X)
        validate_data(self, table, skip_check_array=True, reset=False)
        return cells

    def _answers(self, X: Any) -> list[Any]:  # noqa: N803
        cells = self._cells(X)
        if self._is_formula:
            return apply(self.description_, self._head.task.answer, _numbers(cells))
        return self._predictions(Predict, self._rows(cells)).values()

    def _rows(self, cells: Sequence[Sequence[Any]]) -> list[Example]:
        shown = self._shown(self._head.task, cells, self._head.digits)
        return [Example(row, None) for row in shown]

    def _predictions(self, kind: type[Predict], rows: Sequence[Example]) -> Predictions:
        method = kind.with_settings({**self._settings(), "description": self.description_})
        options = {**self._options, "results": OwnFolder(self._results).unscored("predictions")}
        return Predictions.make(method, self._head.task, rows, options)

    @property
    def _is_formula(self) -> bool:
        return VML.with_settings(self._settings()).formula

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

    def predict_proba(self, X: Any) -> Any:  # noqa: N803
        """Return each class's probability, in the order of `classes_`."""
        cells, labels = self._cells(X), self._head.task.labels
        if self._is_formula:
            return (self.predict(X)[:, None] == self.classes_).astype(float)
        rows = self._rows(cells)
        predictions = self._predictions(Predict, rows)
        answers, replies = predictions.values(), predictions.replies()
        positions = list(map(labels.index, self._filled(answers)))
        weights = np.ones((len(rows), len(labels)))  # Of a row with no answer, nothing is known.
        if answered := [n for n, answer in enumerate(answers) if answer is not None]:
            asked = [Example(rows[n].shown, replies[n]) for n in answered]
            given = self._predictions(WeighLabels, asked).values()
            if missing := given.count(None):
                message = f"{missing} of {len(rows)} rows got no readable probabilities"
                warnings.warn(f"{message}, and are given 1 for their class.", UnansweredWarning, 2)
            for n, own in zip(answered, given, strict=True):
                weights[n] = own or np.arange(len(labels)) == positions[n]
        return np.array(list(map(led_by, positions, weights.tolist())))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """Return the accuracy. A row with no readable answer counts as wrong."""
        check_consistent_length(X, y, sample_weight)
        answers = self._answers(X)
        classes = dict(zip(self._head.task.labels, self._head.classes, strict=True))
        pairs = zip(answers, column_or_1d(y), strict=True)
        right = [answer is not None and classes[answer] == target for answer, target in pairs]
        return float(np.average(right, weights=sample_weight))


class VMLTextPredictor(_VMLEstimator):
    """An estimator of short free text. docs/estimators.md has its parameters."""

    def _targets(self, y: Any) -> tuple[list[Any], tuple[Any, ...], tuple[Any, ...]]:
        if not all(isinstance(text, str) and text.strip() for text in y):
            raise UsageError("Each target must be a text that is not empty. Drop the other rows.")
        return [tidy(text) for text in y.tolist()], (), ()

    def predict(self, X: Any) -> Any:  # noqa: N803
        return np.array(self._filled(self._answers(X)), dtype=object)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """Return the accuracy, whatever the letter case. A row with no answer counts as wrong."""
        check_consistent_length(X, y, sample_weight)
        pairs = zip(self._targets(column_or_1d(y))[0], self._answers(X), strict=True)
        right = [Text().score([target], [answer]) for target, answer in pairs]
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
    if split.schema.free_text:
        return ""
    return mode(targets) if split.schema.labels else fmean(targets)
