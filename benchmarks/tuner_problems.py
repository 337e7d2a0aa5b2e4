"""The tuner's development problems: five kinds of model on generated data, and test surfaces."""

import json
import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn import datasets, ensemble, neural_network, svm, tree
from sklearn.preprocessing import scale

from vmlbench.hpo.space import Integer, Logit, Real
from vmlbench.hpo.tuner.cube import Cube
from vmlbench.support.downloads import cache_folder

DATA_SETS = 24
VALIDATION_ROWS = 250
_TREES = {
    "max_depth": Integer(1, 15),
    "max_features": Logit(0.01, 0.99),
    "min_impurity_decrease": Real(0, 0.5),
    "min_samples_leaf": Logit(0.01, 0.49),
    "min_samples_split": Logit(0.01, 0.99),
    "min_weight_fraction_leaf": Logit(0.01, 0.49),
}
SPACES = {
    "tree": _TREES,
    "forest": _TREES,
    "svm": {
        "C": Real(1, 1000, log=True),
        "gamma": Real(1e-4, 1e-3, log=True),
        "tol": Real(1e-5, 0.1, log=True),
    },
    "boosting": {"n_estimators": Integer(10, 100), "learning_rate": Real(1e-4, 10, log=True)},
    "network": {
        "hidden_layer_sizes": Integer(50, 200),
        "alpha": Real(1e-5, 10, log=True),
        "batch_size": Integer(10, 250),
        "learning_rate_init": Real(1e-5, 0.1, log=True),
        "power_t": Logit(0.1, 0.9),
        "momentum": Logit(0.001, 0.999),
    },
}
# The configurations of a table: drawn at random, then near the best of each data set in turn.
DRAWN_AND_BRED = {"tree": (60, 200), "forest": (16, 48), "svm": (50, 30), "network": (50, 27)}
RATES = [1e-3, 0.05, 0.2, 0.5, 1.0, 2.0, 10.0]
ROUNDS = [10, 30, 60, 100]


@dataclass
class Data:
    x: np.ndarray
    y: np.ndarray
    regression: bool

    def fitted(self, model):
        return model.fit(self.x[VALIDATION_ROWS:], self.y[VALIDATION_ROWS:])

    def error(self, predictions):
        truth = self.y[:VALIDATION_ROWS]
        return float(
            np.mean((predictions - truth) ** 2 if self.regression else predictions != truth)
        )


@cache
def data_set(number):
    """Every fourth is a regression. Size, difficulty and the columns' scales all vary."""
    chance = np.random.default_rng(number)

    def between(low, high):
        return np.exp(chance.uniform(np.log(low), np.log(high)))

    rows, columns = int(between(80, 900)) + VALIDATION_ROWS, int(between(5, 50))
    useful = int(np.clip(columns * chance.uniform(0.2, 0.7), 4, 16))
    regression = number % 4 == 3
    if regression and chance.random() < 0.5:
        x, y = datasets.make_friedman1(rows, columns, random_state=number)
    elif regression:
        x, y = datasets.make_regression(rows, columns, n_informative=useful, random_state=number)
    else:
        x, y = datasets.make_classification(
            rows,
            columns,
            n_informative=useful,
            n_redundant=int((columns - useful) * chance.random()),
            n_classes=int(chance.choice([2, 2, 3, 3, 5, 8])),
            n_clusters_per_class=int(chance.choice([1, 1, 2])),
            class_sep=between(0.8, 3),
            flip_y=between(0.005, 0.1),
            random_state=number,
        )
    if regression:
        y = scale(scale(y) + chance.normal(0, between(0.2, 1.2), rows))
    spread = np.exp(chance.normal(0, chance.choice([0, 0.5, 2]), columns))
    return Data((scale(x) + chance.choice([0, 1, 3])) * spread * between(0.05, 10), y, regression)


def estimator(kind, regression, config):
    sgd = {"solver": "sgd", "early_stopping": True, "max_iter": 40, "learning_rate": "invscaling"}
    classifier, regressor, fixed = {
        "tree": (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor, {}),
        "forest": (
            ensemble.RandomForestClassifier,
            ensemble.RandomForestRegressor,
            {"n_estimators": 10},
        ),
        "svm": (svm.SVC, svm.SVR, {"max_iter": 20_000}),
        "boosting": (ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor, {}),
        "network": (
            neural_network.MLPClassifier,
            neural_network.MLPRegressor,
            sgd | {"activation": "tanh" if regression else "relu"},
        ),
    }[kind]
    model = (regressor if regression else classifier)(**fixed, **config)
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


def errors(kind, config, data):
    """Return one error, or for boosting one for each of `ROUNDS`. A failed fit gives NaN."""
    try:
        with warnings.catch_warnings(action="ignore"):
            model = data.fitted(estimator(kind, data.regression, config))
            if kind != "boosting":
                return [data.error(model.predict(data.x[:VALIDATION_ROWS]))]
            found = []
            for rounds in reversed(ROUNDS):  # A regressor's `staged_predict` takes quadratic time.
                del model.estimators_[rounds:]
                found.insert(0, data.error(model.predict(data.x[:VALIDATION_ROWS])))
            return found
    except ValueError:
        return [np.nan] * (len(ROUNDS) if kind == "boosting" else 1)


@cache
def table(kind):
    """Return configurations, and their errors with a column for each data set. It is cached."""
    path = cache_folder("tuner-dev") / f"{kind}.json"
    if not path.exists():
        path.write_text(json.dumps(_boosted() if kind == "boosting" else _bred(kind)))
    configs, rows = json.loads(path.read_text())
    return configs, np.array(rows)


def _row(kind, config):
    return np.transpose([errors(kind, config, data_set(n)) for n in range(DATA_SETS)]).tolist()


def _boosted():
    configs = [{"n_estimators": n, "learning_rate": rate} for rate in RATES for n in ROUNDS]
    longest = configs[len(ROUNDS) - 1 :: len(ROUNDS)]
    return configs, [row for config in longest for row in _row("boosting", config)]


def _bred(kind):
    cube, chance = Cube(SPACES[kind]), np.random.default_rng(0)
    (drawn, bred), size = DRAWN_AND_BRED[kind], len(cube.space)
    configs, rows = [], []
    while len(configs) < drawn + bred:
        point = chance.uniform(-0.2, 1.2, size)  # The ends of a range get their share.
        if len(configs) >= drawn:
            from_trees = kind == "forest" and len(configs) < drawn + DATA_SETS  # A head start.
            parents, scores = table("tree") if from_trees else (configs, rows)
            best = parents[np.nanargmin(scores, axis=0)[len(configs) % DATA_SETS]]
            near = cube.points([best])[0] + chance.normal(0, 0.25, size) * (
                chance.random(size) < 0.4
            )
            point = np.where(chance.random(size) < 0.15, point, near)
        if (config := cube.config(point.clip(0, 1))) not in configs:
            configs.append(config)
            rows += _row(kind, config)
    return configs, rows
