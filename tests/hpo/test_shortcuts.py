import warnings

import numpy as np
import pytest
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
from sklearn.neural_network import MLPClassifier

from vmlbench.hpo.shortcuts import quicker


def both(model, load):
    x, y = load(return_X_y=True)
    x, y, unseen = x[::2][:200], y[::2][:200], x[1::2]
    with warnings.catch_warnings(action="ignore"):
        quick, plain = quicker(clone(model), x, y).fit(x, y), model.fit(x, y)
    assert np.array_equal(quick.predict(unseen), plain.predict(unseen))
    return quick, plain


@pytest.mark.parametrize("rate", [0.001, 1, 8])
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_adaboost_makes_the_same_rounds(name, rate):
    model = AdaBoostClassifier(n_estimators=20, learning_rate=rate, random_state=0)
    quick, plain = both(model, getattr(datasets, f"load_{name}"))
    assert np.array_equal(quick.estimator_errors_, plain.estimator_errors_, equal_nan=True)


def test_most_stumps_take_the_shortcut():
    quick, _ = both(
        AdaBoostClassifier(n_estimators=10, random_state=0), datasets.load_breast_cancer
    )
    assert sum(not hasattr(stump, "tree_") for stump in quick.estimators_) > 5


def test_a_regression_and_a_network_are_the_same():
    both(AdaBoostRegressor(n_estimators=10, random_state=0), datasets.load_diabetes)
    for load in (datasets.load_wine, datasets.load_breast_cancer):
        quick, plain = both(
            MLPClassifier(20, early_stopping=True, max_iter=15, random_state=0), load
        )
        assert quick.validation_scores_ == plain.validation_scores_
