"""The article's support vector classifier, with the predictions of `SVC(**config)`.

Nearly all of a plain fit goes into kernel values, and those don't depend on C. Here one pass
over the dot products gives all three kernels, and every trial reads them.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.svm import SVC

from vmlbench.errors import needs_extra
from vmlbench.hpo.fits import Labels, Objective
from vmlbench.hpo.space import Config
from vmlbench_suites.hpo.features import Features

with needs_extra("hpo"):
    import psutil

KERNELS = ("poly", "rbf", "sigmoid")
MAX_KERNEL_BYTES = 5.5e9  # Above it or the free memory, plain fits. 20 Newsgroups takes 5.1e9.
_BLOCK_ROWS = 256

Matrix = NDArray[np.float64]


class SupportVectors(Objective):
    library = f"scikit-learn {sklearn.__version__}"

    def __init__(self, features: Features) -> None:
        self.features = features
        train, test = len(features.train_y), len(features.test_y)
        room = min(MAX_KERNEL_BYTES, 0.9 * psutil.virtual_memory().available)
        self.precomputes = len(KERNELS) * 8 * train * (train + test) <= room
        self.processes = 1 if self.precomputes else None

    @property
    def identity(self) -> dict[str, Any]:
        return {"model": "svc", "version": sklearn.__version__, "data": self.features.digest}

    def fit(self, config: Config) -> Iterator[tuple[Config, Labels]]:
        data = self.features
        if not self.precomputes:
            yield config, SVC(**config).fit(data.train_x, data.train_y).predict(data.test_x)
            return
        train, test = np.split(self._kernels[config["kernel"]], [len(data.train_y)])
        with sklearn.config_context(assume_finite=True):
            model = SVC(C=config["C"], kernel="precomputed").fit(train, np.sort(data.train_y))
        yield config, _vote(model, test, np.bincount(data.train_y))

    @cached_property
    def _kernels(self) -> dict[str, Matrix]:
        """Each kernel from every row, training then test, to the training rows in class order."""
        data = self.features
        train = data.train_x[np.argsort(data.train_y, kind="stable")].astype(np.float64)
        rows = np.vstack([train, data.test_x])
        gamma = 1 / (train.shape[1] * variance) if (variance := train.var()) else 1.0
        squares = gamma * np.einsum("ij,ij->i", rows, rows)
        kernels = {name: np.empty((len(rows), len(train))) for name in KERNELS}
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            dots = (gamma * rows[block]) @ train.T
            np.multiply(dots * dots, dots, out=kernels["poly"][block])
            np.tanh(dots, out=kernels["sigmoid"][block])
            dots *= 2
            dots -= squares[block, None]
            dots -= squares[: len(train)]
            np.exp(dots, out=kernels["rbf"][block])
        return kernels


def _vote(model: SVC, kernel: Matrix, class_sizes: Labels) -> Labels:
    """LIBSVM's one-against-one vote, by a matrix product for each class instead of row by row."""
    classes = len(class_sizes)
    sign = -1 if classes == 2 else 1  # scikit-learn turns LIBSVM's signs round for two classes.
    weights = np.zeros((classes - 1, kernel.shape[1]))
    weights[:, model.support_] = model.dual_coef_
    ends = np.cumsum(class_sizes)
    sums = [
        weights[:, start:end] @ kernel[:, start:end].T
        for start, end in zip(ends - class_sizes, ends, strict=True)
    ]
    votes = np.zeros((classes, len(kernel)), dtype=int)
    for (i, j), intercept in zip(combinations(range(classes), 2), model.intercept_, strict=True):
        first_wins = sign * (sums[i][j - 1] + sums[j][i] + intercept) > 0
        votes[i] += first_wins
        votes[j] += ~first_wins
    return np.asarray(votes.argmax(axis=0))
