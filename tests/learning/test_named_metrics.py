"""The metrics that users choose by name."""

import warnings
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from vmlbench.learning.answers import Label, Number
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.learning.metrics import METRICS

CLASSES = st.sampled_from("abc")
NUMBERS = st.integers(-50, 50).map(lambda n: n / 4)
THEIRS = {
    "mae": (metrics.mean_absolute_error, NUMBERS),
    "r2": (metrics.r2_score, NUMBERS),
    "balanced_accuracy": (metrics.balanced_accuracy_score, CLASSES),
    "macro_f1": (partial(metrics.f1_score, average="macro"), CLASSES),
}


def data_of(name, targets):
    answer = Label(tuple("abc")) if isinstance(targets[0], str) else Number()
    examples = [Example("", y) for y in targets]
    return Dataset(answer, examples, examples).scored_by(METRICS[name])


@pytest.mark.parametrize("name", THEIRS)
@settings(max_examples=25)
@given(st.data())
def test_a_metric_is_scikit_learns(name, data):
    theirs, values = THEIRS[name]
    pairs = data.draw(st.lists(st.tuples(values, values), min_size=2, max_size=12))
    targets, predictions = zip(*pairs, strict=True)
    ours = data_of(name, targets)
    with warnings.catch_warnings(action="ignore"):
        assert ours.score(ours.test, predictions) == pytest.approx(theirs(targets, predictions))


@pytest.mark.parametrize("name", ["balanced_accuracy", "macro_f1"])
@given(st.lists(st.tuples(CLASSES, CLASSES, st.booleans()), max_size=12))
def test_silence_beats_no_class(name, rows):
    rows = [*((y, y, False) for y in "abc"), *rows]
    data = data_of(name, [y for y, _, _ in rows])
    silent = data.score(data.test, [None if mute else said for _, said, mute in rows])
    assert silent <= data.score(data.test, [said for _, said, _ in rows])
    assert data.score(data.test, [None] * len(rows)) == 0


@pytest.mark.parametrize("name", ["mae", "r2"])
def test_silence_ranks_below_a_wild_number(name):
    data = data_of(name, [1.0, 2.0, 3.0])
    assert data.rank(data.test, [1e200] * 3) < data.rank(data.test, [None] * 3)
