"""Bayesmark's five models, with the fixed arguments and the spaces that LLAMBO gave them."""

from dataclasses import dataclass
from typing import Any

from vmlbench.hpo.estimators import Estimator
from vmlbench.hpo.space import Integer, Logit, Real, Space


@dataclass(frozen=True)
class Model:
    classifier: Estimator
    regressor: Estimator
    space: Space


def _pair(stem: str, **fixed: Any) -> tuple[Estimator, Estimator]:
    fixed["random_state"] = 0
    return Estimator(f"sklearn.{stem}Classifier", fixed), Estimator(
        f"sklearn.{stem}Regressor", fixed
    )


_TREE: Space = {
    "max_depth": Integer(1, 15),
    "max_features": Logit(0.01, 0.99),
    "min_impurity_decrease": Real(0, 0.5),
    "min_samples_leaf": Logit(0.01, 0.49),
    "min_samples_split": Logit(0.01, 0.99),
    "min_weight_fraction_leaf": Logit(0.01, 0.49),
}
_NET, _NET_REGRESSOR = _pair(
    "neural_network.MLP", solver="sgd", early_stopping=True, max_iter=40, learning_rate="invscaling"
)

MODELS = {
    "tree": Model(*_pair("tree.DecisionTree"), _TREE),
    "forest": Model(*_pair("ensemble.RandomForest", n_estimators=10), _TREE),
    "svm": Model(
        Estimator("sklearn.svm.SVC", {"kernel": "rbf"}),
        Estimator("sklearn.svm.SVR", {"kernel": "rbf"}),
        {
            "C": Real(1, 1000, log=True),
            "gamma": Real(0.0001, 0.001, log=True),
            "tol": Real(0.00001, 0.1, log=True),
        },
    ),
    "mlp": Model(
        _NET,
        Estimator(_NET_REGRESSOR.path, {**_NET_REGRESSOR.fixed, "activation": "tanh"}),
        {
            "hidden_layer_sizes": Integer(50, 200, about="The width of the one hidden layer."),
            "alpha": Real(0.00001, 10, log=True),
            "batch_size": Integer(10, 250),
            "learning_rate_init": Real(0.00001, 0.1, log=True),
            "power_t": Logit(0.1, 0.9),
            "momentum": Logit(0.001, 0.999),
        },
    ),
    "adaboost": Model(
        *_pair("ensemble.AdaBoost"),
        {"n_estimators": Integer(10, 100), "learning_rate": Real(0.0001, 10, log=True)},
    ),
}
