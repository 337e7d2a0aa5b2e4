import pytest

from vmlbench.methods import trace
from vmlbench.task import ACCURACY, MSE
from vmlbench_suites.vml.flags import flags


def flags_of(targets, scores, test, answer=1):
    points = [trace.Point("", y) for y in targets]
    steps = tuple(trace.Step([0], [answer], score, "", "") for score in scores)
    run = trace.Trace(points, points, [trace.Test(len(steps), [], test)], steps)
    return flags(run, MSE if isinstance(targets[0], float) else ACCURACY)


@pytest.mark.parametrize(
    ("scores", "test", "expected"),
    [
        ([90, 9, 2, 1], 3, []),
        ([90, 15, 14, 14], 400, ["stuck"]),
        ([90, 40, 25, 14], 400, []),
        ([90, 60, 50, 55], 400, ["no pattern"]),
        ([90, 9, 2, None], None, ["no pattern"]),
        ([90, 2, 1, 1], 350, ["overfitted"]),
        ([90, 55], 400, []),
    ],
)
def test_flags_of_a_regression_whose_targets_have_a_variance_of_49(scores, test, expected):
    assert flags_of([0.0, 14.0], scores, test) == expected


@pytest.mark.parametrize(
    ("scores", "test", "expected"),
    [
        ([0.5, 0.9, 1, 1], 0.95, []),
        ([0.5, 0.7, 0.7, 0.7], 0.7, ["stuck"]),
        ([0.5, 0.6, 0.4, 0.5], 0.5, ["no pattern"]),
        ([0.5, 0.9, 1, 1], 0.6, ["overfitted"]),
    ],
)
def test_flags_of_a_classification(scores, test, expected):
    assert flags_of([0, 1], scores, test) == expected


def test_a_learner_that_gives_no_answer_is_flagged():
    assert flags_of([0, 1], [0] * 4, 0, answer=None) == ["no values", "no pattern"]
