import json
from itertools import islice, product
from math import pi

import numpy as np
import pytest
from sklearn.svm import SVC
from xgboost import XGBClassifier

from vmlbench.hpo.classification import halves
from vmlbench_suites.hpo import svc
from vmlbench_suites.hpo.boosting import Boosting
from vmlbench_suites.hpo.classifiers import NewsgroupsSvc, NewsgroupsXgboost
from vmlbench_suites.hpo.functions import FUNCTIONS


@pytest.mark.parametrize(("classes", "room"), [(2, 1e9), (5, 1e9), (5, 0)])
def test_svc_predicts_as_a_plain_fit_does(make_features, monkeypatch, classes, room):
    monkeypatch.setattr(svc, "MAX_KERNEL_BYTES", room)
    data = make_features(classes)
    objective = svc.SupportVectors(data)
    assert objective.precomputes == bool(room)
    for c, kernel in product([0.001, 1.0, 1000.0], svc.KERNELS):
        [(_, predictions)] = objective.fit({"C": c, "kernel": kernel})
        plain = SVC(C=c, kernel=kernel).fit(data.train_x, data.train_y)
        assert np.array_equal(predictions, plain.predict(data.test_x))


@pytest.mark.parametrize(("classes", "subsample"), [(2, 0.5), (4, 0.5), (2, 0.0), (4, 0.0)])
def test_each_stage_of_boosting_predicts_as_a_plain_fit_does(make_features, classes, subsample):
    data = make_features(classes)
    config = {"n_estimators": 105, "subsample": subsample, "colsample_bylevel": 0.4}
    stages = list(Boosting(data).fit(config))
    rounds = [10, 20, 30, 40, 50, 100, 105] if subsample else [105]
    assert [stage["n_estimators"] for stage, _ in stages] == rounds
    for stage, predictions in stages:
        plain = XGBClassifier(**stage, base_score=0.5, n_jobs=1).fit(data.train_x, data.train_y)
        assert np.array_equal(predictions, plain.predict(data.test_x))


def test_the_draws_hold_every_recorded_trial_in_order(recorded):
    rows = [row for row in recorded("hpo-trials") if row["search"] == "random"]
    for model, kind in {"svc": NewsgroupsSvc, "xgboost": NewsgroupsXgboost}.items():
        for seed in range(20):
            draws = islice(kind(None).draws(seed), 10)
            bests = [r["config"] for r in rows if (r["model"], r["repeat"]) == (model, seed)]
            assert bests
            assert all(pytest.approx(config) in draws for config in bests)


def test_a_longer_search_does_not_run_into_the_next_seed():
    first, second = (list(islice(NewsgroupsXgboost(None).draws(seed), 30)) for seed in (0, 1))
    assert len({json.dumps(config) for config in first + second}) == 60


def test_the_halves_are_apart_and_balanced():
    labels = np.repeat([0, 1, 2], [10, 20, 30])
    validation, test = halves(labels)
    assert sorted([*validation, *test]) == list(range(60))
    assert list(np.bincount(labels[test])) == [5, 10, 15]


@pytest.mark.parametrize(
    ("name", "point", "value"),
    [
        ("rosenbrock", (1, 1), 0),
        ("rosenbrock", (-5, 10), 22536),
        ("branin", (pi, 2.275), 0.397887),
        ("branin", (0, 0), 55.602113),
        ("himmelblau", (3, 2), 0),
        ("himmelblau", (0, 0), 170),
        ("ackley", (0, 0), 0),
        ("ackley", (1, 1), 3.625385),
        ("shifted-himmelblau", (3.93, 2.59), 0),
        ("quadratic", (-4.15, 4.35), 1),
        ("quadratic-steep", (-3.15, 4.35), 11),
    ],
)
def test_functions_have_their_known_values(name, point, value):
    [task] = [task for task in FUNCTIONS if task.name == name]
    assert task.load(0, None)(*point) == pytest.approx(value, abs=1e-6)
