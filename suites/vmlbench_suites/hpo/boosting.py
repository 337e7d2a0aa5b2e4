"""The article's XGBoost model, with the predictions of `XGBClassifier(**config)`."""

import json
import warnings
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np

from vmlbench.errors import needs_extra
from vmlbench.hpo.fits import Labels, Objective
from vmlbench.hpo.space import Config
from vmlbench_suites.hpo.features import Features

with needs_extra("hpo"):
    import xgboost

# XGBoost 3 starts from each class's frequency instead, which moves the error by up to 0.035.
BASE_SCORE = 0.5


@cache
def best_device() -> str:
    """Ask for a GPU and see what XGBoost settles on. `CUDA_VISIBLE_DEVICES=` hides it."""
    if not xgboost.build_info()["USE_CUDA"]:
        return "cpu"
    try:
        with warnings.catch_warnings(action="ignore"):
            probe = xgboost.train({"device": "cuda"}, xgboost.DMatrix(np.eye(2), [0, 1]), 1)
    except xgboost.core.XGBoostError:
        return "cpu"
    device: str = json.loads(probe.save_config())["learner"]["generic_param"]["device"]
    return device.partition(":")[0]


class Boosting(Objective):
    """Each fit takes one thread: fits side by side use the cores better than threads do."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self.device = best_device()
        self.library = f"xgboost {xgboost.__version__}, {self.device}"
        self.processes = 1 if self.device == "cuda" else None  # More would only take turns.

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "model": "xgboost",
            "version": xgboost.__version__,
            "device": self.device,
            "base_score": BASE_SCORE,
            "data": self.features.digest,
        }

    @cached_property
    def _matrices(self) -> list[xgboost.DMatrix]:
        data = self.features
        train = xgboost.QuantileDMatrix(data.train_x, data.train_y, nthread=1)
        return [train, xgboost.DMatrix(data.test_x, nthread=1)]

    def fit(self, config: Config) -> Iterator[tuple[Config, Labels]]:
        if config["subsample"] == 0:  # Trees that see no rows leave a tie, which class 0 wins.
            yield config, np.zeros_like(self.features.test_y)
            return
        train, test = self._matrices
        classes = self.features.classes
        settings = {
            **config,
            **({"num_class": classes} if classes > 2 else {}),
            "objective": "multi:softprob" if classes > 2 else "binary:logistic",
            "base_score": BASE_SCORE,
            "device": self.device,
            "nthread": 1,
        }
        rounds = settings.pop("n_estimators")
        booster = xgboost.Booster(settings, self._matrices)
        for done in range(1, rounds + 1):
            booster.update(train, done - 1)
            # The booster keeps its sums for `test`, so each look pays only for the new trees.
            if done == rounds or done % (10 if done < 50 else 50) == 0:
                chances = booster.predict(test)
                labels = chances.argmax(axis=1) if classes > 2 else (chances > 0.5).astype(int)
                yield {**config, "n_estimators": done}, labels
