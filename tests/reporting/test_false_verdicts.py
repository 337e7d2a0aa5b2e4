"""A small share of the simulation that docs/compare.md reports."""

import pytest

from benchmarks.verdicts import MODELS, Setup, deterministic
from vmlbench.learning.metrics import MACRO_F1
from vmlbench.task import ACCURACY, MSE


@pytest.mark.parametrize("metric", [ACCURACY, MACRO_F1, MSE], ids=lambda metric: metric.title)
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_equal_models_get_a_verdict_at_most_once_in_twenty(model, metric):
    assert Setup(model, model, seeds=5, items=20, metric=metric).share(200) <= 0.05


def test_the_seeds_alone_would_tell_most_equal_models_apart():
    assert Setup(deterministic, deterministic, 5, 20, covers_items=False).share(50) > 0.7


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_real_gap_is_found(model):
    assert Setup(model, model, seeds=5, items=100, gap=0.4).share(20) > 0.6
