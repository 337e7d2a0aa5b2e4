import re
from collections import Counter
from statistics import stdev

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs, make_circles

from vmlbench.learning.answers import Label, Number, Probabilities, likeliest
from vmlbench_suites.vml.tasks.gsm import GSM
from vmlbench_suites.vml.tasks.plane import BLOBS, BLOBS_IN, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL, SINE
from vmlbench_suites.vml.tasks.text import DIGITS, NAMES


def test_metrics_give_the_logged_values(recorded):
    answers = {"mse": Number(), "accuracy": Label()}
    steps = [step for step in recorded("vml-steps") if step["metric"] in answers]
    assert len(steps) == 40
    for step in steps:
        score = answers[step["metric"]].score(step["y"], step["y_hat"])
        assert score == pytest.approx(step["logged"])


@pytest.mark.parametrize("task", [BLOBS, CIRCLES], ids=lambda task: task.name)
def test_generators_give_the_logged_batches(recorded, task):
    train = task.load(0, None).train
    steps = [step for step in recorded("vml-steps") if step["task"].startswith(task.name)]
    assert steps
    for step in steps:
        batch = train[(step["step"] - 1) % 10 * 10 :][:10]
        assert [list(example.x) for example in batch] == step["x"]
        assert [example.y for example in batch] == step["y"]


def test_the_logs_last_line_scores_as_in_table_1():
    data = LINEAR.load(0, None)
    metrics = data.test_metrics([3.29 * example.x[0] + 3.69 for example in data.test])
    assert round(metrics["test_mse"], 2) == 0.12
    assert metrics["test_mse_inside"] < metrics["test_mse"] < metrics["test_mse_outside"]


@pytest.mark.parametrize(
    "task", [LINEAR, POLYNOMIAL, SINE, BLOBS, CIRCLES, NAMES, DIGITS], ids=lambda task: task.name
)
def test_the_seed_fixes_the_training_set_and_not_the_test(task):
    first, again, second = (task.load(seed, None) for seed in (0, 0, 1))
    assert first == again
    assert first.train != second.train
    assert first.test == second.test
    assert (len(first.train), len(first.test)) == (100, 40 if task.metric.is_loss else 20)


@pytest.mark.parametrize(
    ("task", "truth", "noise"),
    [(LINEAR, lambda x: 3 * x + 4, 0.1), (POLYNOMIAL, lambda x: 3 * x * x + x + 2, 1)],
)
def test_noise_is_the_protocols(task, truth, noise):
    errors = [e.y - truth(e.x[0]) for e in task.load(0, None).train]
    assert stdev(errors) == pytest.approx(noise, rel=0.2)


@pytest.mark.parametrize("task", [NAMES, DIGITS], ids=lambda task: task.name)
def test_text_tasks_are_balanced_and_repeat_nothing(task):
    data = task.load(3, None)
    assert Counter(example.y for example in data.train) == {0: 50, 1: 50}
    assert Counter(example.y for example in data.test) == {0: 10, 1: 10}
    assert len({example.shown for example in [*data.train, *data.test]}) == 120


def test_the_only_zero_is_first_or_last():
    for example in DIGITS.load(0, None).train:
        digits = example.shown.strip("[]").split(", ")
        assert (digits.count("0"), digits.index("0")) == (1, 3 * example.y)


def test_a_constant_answer_scores_the_stated_floor():
    blobs = Counter(likeliest(example.y) for example in BLOBS.load(0, None).test)
    circles = Counter(example.y for example in CIRCLES.load(0, None).test)
    assert (max(blobs.values()), max(circles.values())) == (14, 13)


def test_a_tie_between_probabilities_is_wrong():
    assert Probabilities().score([[1.0, 0.0]] * 3, [[0.5, 0.5], None, [0.6, 0.4]]) == 1 / 3


@pytest.mark.parametrize("n", range(2, 11))
def test_blobs_have_n_coordinates_of_rank_two_and_keep_their_distances(n):
    flat, lifted = (
        np.array([example.x for example in task.load(0, None).train])
        for task in (BLOBS, BLOBS_IN[n])
    )
    assert lifted.shape == (100, n)
    assert np.linalg.matrix_rank(lifted, tol=0.02) == 2
    assert lifted.std(axis=0).min() > 0.05
    assert pdist(lifted) == pytest.approx(pdist(flat), abs=0.005)


def test_word_problems_are_distinct_and_their_answers_follow_from_their_text():
    data = GSM.load(0, None)
    problems = [*data.train, *data.test]
    assert len({problem.shown for problem in problems}) == 200
    assert data.test == GSM.load(1, None).test
    for problem in problems:
        crates, days, apples, percent, taken, bag = map(int, re.findall(r"\d+", problem.shown))
        picked = crates * days * apples
        assert problem.y == pytest.approx((picked - picked * percent / 100 - taken) / bag)


def test_the_points_are_those_of_scikit_learn():
    blobs = make_blobs(120, centers=2, random_state=42)
    circles = make_circles(120, factor=0.3, noise=0.05, random_state=42)
    for task, label_of, (points, labels) in ((BLOBS, likeliest, blobs), (CIRCLES, int, circles)):
        data = task.load(0, None)
        examples = [*data.train, *data.test]
        assert [list(example.x) for example in examples] == points.round(3).tolist()
        assert [label_of(example.y) for example in examples] == labels.tolist()
