"""The metrics that a user can choose by name.

With no missing answer, each of those for numbers and classes is scikit-learn's.
"""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from vmlbench.errors import UsageError, unknown
from vmlbench.learning.text_scores import CONTAINS, EXACT, WORD_F1, WORD_SET
from vmlbench.task import ACCURACY, MSE, Metric, mean_squared_error


def mean_absolute_error(targets: Sequence[float], predictions: Sequence[float]) -> float:
    return sum(abs(y - y_hat) for y, y_hat in zip(targets, predictions, strict=True)) / len(targets)


def r_squared(targets: Sequence[float], predictions: Sequence[float]) -> float:
    error = mean_squared_error(targets, predictions)
    if len(set(targets)) == 1:
        return float(not error)
    return 1 - error / mean_squared_error(targets, [fmean(targets)] * len(targets))


def balanced_accuracy(targets: Sequence[Any], predictions: Sequence[Any]) -> float:
    hits = _hits(targets, predictions)
    return fmean(hits[label] / count for label, count in Counter(targets).items())


def macro_f1(targets: Sequence[Any], predictions: Sequence[Any]) -> float:
    """A missing answer is a false alarm for every other class, so no wrong one does worse."""
    hits, true, said = _hits(targets, predictions), Counter(targets), Counter(predictions)
    missed = Counter(y for y, y_hat in zip(targets, predictions, strict=True) if y_hat is None)
    return fmean(
        2 * hits[label] / (true[label] + said[label] + said[None] - missed[label])
        for label in true + said
        if label is not None
    )


def _hits(targets: Sequence[Any], predictions: Sequence[Any]) -> Counter[Any]:
    return Counter(y for y, y_hat in zip(targets, predictions, strict=True) if y == y_hat)


MAE = Metric("test_mae", "MAE", is_loss=True, heavy_tailed=True, compute=mean_absolute_error)
R2 = Metric("test_r2", "R²", is_loss=False, compute=r_squared, percent=False)
BALANCED_ACCURACY = Metric(
    "test_balanced_accuracy",
    "Balanced acc.",
    is_loss=False,
    compute=balanced_accuracy,
    max_unanswered=1,
)
MACRO_F1 = Metric(
    "test_macro_f1",
    "Macro-F1",
    is_loss=False,
    compute=macro_f1,
    max_unanswered=1,
    takes_missing=True,
)

FOR_CLASSES = (ACCURACY, BALANCED_ACCURACY, MACRO_F1)
FOR_TEXT = (EXACT, WORD_F1, WORD_SET, CONTAINS)  # Free text has an accuracy too.
METRICS = {
    metric.name.removeprefix("test_"): metric for metric in (MSE, MAE, R2, *FOR_CLASSES, *FOR_TEXT)
}
_SPELLINGS = {"r²": "r2", "f1_macro": "macro_f1"}


def metric_key(name: str) -> str:
    key = "_".join(name.lower().replace("-", " ").split())
    if (key := _SPELLINGS.get(key, key)) not in METRICS:
        raise UsageError(f"{unknown('metric', name, METRICS)} There are {', '.join(METRICS)}.")
    return key
