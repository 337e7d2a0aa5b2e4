"""A Gaussian process that tells how promising a point is, from the errors so far."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from vmlbench.hpo.tuner.cube import Array

MOST_TRIALS = 80  # Of more, the best half and an even sample of the rest are fitted.
LENGTH = 0.4  # The likeliest length scale, over the root of the number of columns.
NOISE = 1e-3  # The likeliest variance of the noise.
PESSIMISM = 0.5  # Far from all trials, the error is expected this far from the mean to the worst.


class Surrogate:
    def __init__(self, features: Array, errors: Array) -> None:
        """An error that is not finite, as that of a failed trial, may be among `errors`."""
        order = np.argsort(errors, kind="stable")
        best, rest = np.split(order, [MOST_TRIALS // 2])
        kept = np.r_[best, rest[:: len(rest) // (MOST_TRIALS // 2 + 1) + 1]]
        losses = _evened(errors)[kept]
        losses -= PESSIMISM * losses.max()
        columns = features.shape[1]
        shape = Matern(np.full(columns, LENGTH * columns**0.5), (0.02, 100), nu=2.5)
        kernel = ConstantKernel(1, (0.05, 100)) * shape + WhiteKernel(NOISE, (1e-7, 1))
        self.process = GaussianProcessRegressor(kernel, optimizer=_most_probable)
        with warnings.catch_warnings(action="ignore"):  # That a bound was reached.
            self.process.fit(features[kept], losses)
        self.process.kernel_ = self.process.kernel_.k1  # Predictions are of the loss, less noise.
        self.best = self._predict(features[best])[0].min()
        self.typical = np.median(losses)

    def improvement(self, features: Array) -> Array:
        """Return by how much each point is expected to beat the best trial."""
        mean, spread = self._predict(features)
        z = (self.best - mean) / spread
        expected: Array = spread * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
        return expected

    def mean(self, features: Array) -> Array:
        return self._predict(features)[0]

    def _predict(self, features: Array) -> tuple[Array, Array]:
        with warnings.catch_warnings(action="ignore"):  # That a variance was rounded up to 0.
            mean, spread = self.process.predict(features, return_std=True)
        return mean, np.maximum(spread, 1e-9)


def _evened(errors: Array) -> Array:
    """Standardise the errors, on a log scale past the median, so that no outlier flattens the rest.

    A failure counts as a little worse than the worst error.
    """
    finite = np.isfinite(errors)
    losses = np.zeros(len(errors))
    if finite.any():
        gaps = errors[finite] / 4 - errors[finite].min() / 4  # Quarters can't overflow.
        knee = np.median(gaps[gaps > 0]) if gaps.any() else 1.0
        losses[finite] = np.logaddexp(np.log(knee), np.log(gaps, where=gaps > 0, out=gaps - np.inf))
        losses[~finite] = losses[finite].max() + 0.2
    standardised: Array = (losses - losses.mean()) / max(losses.std(), 1e-9)
    return standardised


def _most_probable(
    misfit: Callable[[Array], tuple[float, Array]], start: Array, bounds: Array
) -> tuple[Array, float]:
    """Fit the kernel under log-normal priors around `start`, since few trials can't settle it."""
    variances = np.r_[np.ones(len(start) - 1), 9]  # The last is the noise's.

    def with_prior(theta: Array) -> tuple[float, Array]:
        value, gradient = misfit(theta)
        pull = (theta - start) / variances
        return value + pull @ (theta - start) / 2, gradient + pull

    options = {"maxfun": 20, "ftol": 1e-3}
    found = minimize(with_prior, start, jac=True, bounds=bounds, method="L-BFGS-B", options=options)
    return found.x, found.fun
