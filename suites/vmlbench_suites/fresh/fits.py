"""The classical fits that a model's scores are set against. Each knows its kind of task."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from vmlbench.learning.dataset import Dataset, Example

Fit = Callable[[Dataset], list[Any]]  # Its predictions for the test set.
MAX_FREQUENCY = 3


def polynomial(degree: int, data: Dataset) -> list[Any]:
    import numpy as np

    train, test = (np.vander(_inputs(each), degree + 1) for each in (data.train, data.test))
    return list(test @ np.linalg.lstsq(train, [e.y for e in data.train])[0])


def sinusoid(data: Dataset) -> list[Any]:
    """Given the frequency, the other constants are linear. It is refined from a grid."""
    import numpy as np
    from scipy.optimize import minimize_scalar

    train, test = (np.array(_inputs(each)) for each in (data.train, data.test))
    targets, step = np.array([e.y for e in data.train]), 0.1

    def predict(frequency: float, xs: Any) -> Any:
        known, new = (
            np.stack([np.sin(frequency * x), np.cos(frequency * x), x**0], 1) for x in (train, xs)
        )
        return new @ np.linalg.lstsq(known, targets)[0]

    def error(frequency: float) -> float:
        return float(np.square(predict(frequency, train) - targets).sum())

    near = min(np.arange(2 * step, MAX_FREQUENCY, step).tolist(), key=error)
    best = minimize_scalar(error, bounds=(near - step, near + step), options={"xatol": 1e-9})
    return list(predict(best.x, test))


def nearest_neighbour(data: Dataset) -> list[Any]:
    from scipy.spatial import KDTree

    _, nearest = KDTree(_inputs(data.train)).query(_inputs(data.test))
    return [data.train[n].y for n in nearest]


def decision_tree(data: Dataset) -> list[Any]:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder
    from sklearn.tree import DecisionTreeClassifier

    model = make_pipeline(
        OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier(random_state=0)
    )
    model.fit(_inputs(data.train), [e.y for e in data.train])
    return list(model.predict(_inputs(data.test)).tolist())


def _inputs(examples: Sequence[Example]) -> list[Any]:
    """Read them as the model saw them: a number, or a list of numbers."""
    return [json.loads(example.caption) for example in examples]
