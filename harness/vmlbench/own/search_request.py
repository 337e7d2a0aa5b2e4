"""From what a user gives `tune` to a search that is known to work."""

import inspect
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from sklearn.base import clone, is_classifier, is_regressor

from vmlbench.errors import UsageError, unknown
from vmlbench.hpo.cross_validation import CrossValidated
from vmlbench.hpo.estimators import Estimator, estimator_class
from vmlbench.hpo.folds import FOLDS
from vmlbench.hpo.space import Choice, Space
from vmlbench.learning.metrics import FOR_CLASSES, FOR_TEXT, METRICS, metric_key
from vmlbench.own.search import OwnSearch
from vmlbench.own.space_file import SpaceFile, read_space, with_none
from vmlbench.tabular.options import MAX_ROWS, TableOptions
from vmlbench.tabular.split import Split
from vmlbench.tabular.to_task import read_table

MIN_TRAINING_ROWS = 4 * FOLDS
MAX_VALUES = 2 * 10**7  # In the table, once its texts are flags.
PROBES, PROBE_ROWS = 10, 300
# XGBoost's arguments that only the real rows can be checked against.
_OF_DATA = {
    "objective",
    "eval_metric",
    "num_class",
    "base_score",
    "monotone_constraints",
    "interaction_constraints",
}


def read_search(
    table: Mapping[str, Any], space: str | Path | Mapping[str, Any], estimator: Any
) -> OwnSearch:
    """`table` has the keys of `TableOptions`."""
    with _naming(None if isinstance(space, Mapping) else space):
        file = (
            SpaceFile(space=dict(space))
            if isinstance(space, Mapping)
            else SpaceFile.at(Path(space))
        )
        entries = _as_json(file.space)
        parameters = read_space(entries)
        model = _model(file.estimator if estimator is None else estimator, file.fixed, parameters)
        _check_values(model, parameters)
    split = read_table(_options_for(model, TableOptions.read(table)), MAX_ROWS)
    _check_rows(split)
    search = OwnSearch(split, Estimator.of(model), [*entries.items()], file.standardize)
    _probe(search.problem())
    return search


@contextmanager
def _naming(file: str | Path | None) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{file}: {error}" if file else str(error)) from None


def _as_json(entries: Mapping[str, Any]) -> Any:
    def plain(value: Any) -> Any:
        if not (hasattr(value, "tolist") or isinstance(value, range)):
            raise UsageError(f"The space holds {value!r}. Use numbers, texts and lists of them.")
        return list(value) if isinstance(value, range) else value.tolist()

    return msgspec.json.decode(msgspec.json.encode(entries, enc_hook=plain))


def _model(given: Any, fixed: Mapping[str, Any], space: Space) -> Any:
    """Return an unfitted estimator with the fixed arguments, and a seed wherever it has none."""
    if given is None:
        raise UsageError('Name the estimator, with --estimator or a first line estimator = "SVC".')
    kind: Any = estimator_class(given) if isinstance(given, str) else given
    if not hasattr(kind, "get_params"):
        raise UsageError(f"The estimator must be one of scikit-learn or XGBoost, not {given!r}.")
    try:
        model: Any = kind() if inspect.isclass(kind) else clone(kind)
    except TypeError:
        raise UsageError(
            f"{kind.__name__} is made of other estimators. Build it in Python, for vmlbench.tune."
        ) from None
    if not (is_classifier(model) or is_regressor(model)):
        raise UsageError(
            f"{type(model).__name__} predicts nothing. Name a classifier or a regressor."
        )
    known = model.get_params()
    for name in (*fixed, *space):
        if name not in known:
            raise unknown(f"parameter of {type(model).__name__}", name, known)
        if name in fixed and name in space:
            raise UsageError(f"{name} is both fixed and searched. Remove one of the two.")
    seeds = {name: 0 for name in known if name.endswith("random_state") and known[name] is None}
    return Estimator.of(model).build(seeds | {name: with_none(fixed[name]) for name in fixed})


def _check_values(model: Any, space: Space) -> None:
    """Try each choice, and both ends of each range, on the estimator's own checks."""
    estimator = Estimator.of(model)
    extremes = [
        {name: value}
        for name, each in space.items()
        for value in (each.values if isinstance(each, Choice) else (each.at(0), each.at(1)))
    ]
    for config in ({}, *extremes):
        built = estimator.build(config)
        try:
            for part in (built, *built.get_params().values()):
                _validate(part)
        except (ValueError, TypeError) as error:
            raise UsageError(
                f"{_first_line(error)} Change that value. A range is of integers if neither end "
                "has a decimal point."
            ) from None


def _validate(part: Any) -> None:
    if hasattr(part, "_parameter_constraints"):
        part._validate_params()
    elif hasattr(part, "get_booster"):  # XGBoost checks nothing until it is fitted.
        if not isinstance(part.n_estimators, int | None):
            raise TypeError(f"n_estimators must be an integer, not {part.n_estimators}")
        with warnings.catch_warnings(action="ignore"):
            given = {key: value for key, value in part.get_params().items() if key not in _OF_DATA}
            type(part)(**given | {"n_estimators": 1}).fit([[0], [1]], [0, 1])


def _options_for(model: Any, options: TableOptions) -> TableOptions:
    """The estimator tells whether the target holds classes."""
    kind, name = "classification" if is_classifier(model) else "regression", type(model).__name__
    if options.kind not in (None, kind):
        raise UsageError(f"{name} is for {kind}. Drop kind={options.kind}.")
    fitting = [
        key
        for key, metric in METRICS.items()
        if metric not in FOR_TEXT and (metric in FOR_CLASSES) == is_classifier(model)
    ]
    if options.metric and metric_key(options.metric) not in fitting:
        raise UsageError(f"{name} is for {kind}. Choose a metric from {', '.join(fitting)}.")
    return options.model_copy(update={"kind": kind})


def _check_rows(split: Split) -> None:
    rows, labels = len(split.train), split.schema.labels
    if rows < MIN_TRAINING_ROWS:
        raise UsageError(
            f"{split.source} has {rows} rows to train on, and {FOLDS} folds need "
            f"{MIN_TRAINING_ROWS}. Add rows."
        )
    if len(labels) > rows / FOLDS:
        raise UsageError(
            f"{split.schema.target} has {len(labels):,} classes in {rows:,} training rows, too "
            f"many for {FOLDS} folds. If it holds numbers, name a regressor."
        )
    if (values := rows * len(split.train[0][2])) > MAX_VALUES:
        raise UsageError(
            f"Its training rows hold {values:,} numbers, and the most is {MAX_VALUES:,}. Use "
            "fewer, with --set train_size=N or ignore=COLUMN."
        )


def _probe(problem: CrossValidated) -> None:
    """Some values don't go together, and such trials just fail. But one of them must work."""
    fold = problem.rows.folds[0]
    few = fold._replace(train_x=fold.train_x[:PROBE_ROWS], train_y=fold.train_y[:PROBE_ROWS])
    for config in islice(problem.draws(0), PROBES):
        try:
            with warnings.catch_warnings(action="ignore"):
                few.predictions(problem.model.build(config))
        except Exception as error:  # An estimator can raise anything.
            cause = _first_line(error)
        else:
            return
    raise UsageError(
        f"{problem.estimator} failed on this table with each of {PROBES} configurations from the "
        f"space: {cause} Change the space, the fixed arguments or the columns."
    )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") + "."
