"""Fitting a form's constants by least squares. The sandbox computes every term."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from vmlbench.formulas.evaluation import Function, function_of
from vmlbench.formulas.form import Form
from vmlbench.formulas.sandbox import SandboxError

RANDOM_STARTS = 60  # Tried beside the guesses. The best few are refined.
REFINED = 4
MAX_ITERATIONS = 30
MAX_CONSTANTS = 40

Array = NDArray[np.float64]


def fit(
    form: Form, inputs: Sequence[str], rows: Sequence[Sequence[float]], targets: Sequence[float]
) -> str | None:
    """Return the form with its best constants, or None if it can't be computed on every row."""
    if form.size > min(MAX_CONSTANTS, len(rows)):
        return None
    terms = form.filled([f"constants[{n}]" for n in range(len(form.guesses))])
    try:
        with function_of(f"[{', '.join([*terms, '1.0'])}]", inputs, rows) as function:
            return _Problem(form, function, np.array(targets, float)).solve()
    except SandboxError:
        return None


class _Problem:
    """SciPy searches the constants inside the terms. Given those, the coefficients are linear."""

    def __init__(self, form: Form, function: Function, targets: Array) -> None:
        self.form, self.function, self.targets = form, function, targets
        self.scale = float(np.abs(targets).max()) or 1.0

    def solve(self) -> str | None:
        constants = np.array(self.form.guesses)
        if len(constants):
            starts = sorted(self._starts(constants), key=self._cost)[: REFINED - 1]
            constants = min(map(self._refined, [constants, *starts]), key=self._cost)
        if (solution := self._linear(constants)) is None:
            return None
        return self.form.written(constants.tolist(), solution[0].tolist())

    def _starts(self, guesses: Array) -> Any:
        """Draw values of either sign, half of them from 0.1 to 10 and half from 0.001 to 1,000."""
        random, shape = np.random.default_rng(0), (RANDOM_STARTS, len(guesses))
        decades = np.resize([1, 3], (RANDOM_STARTS, 1))
        return random.choice([-1, 1], shape) * 10 ** (decades * random.uniform(-1, 1, shape))

    def _refined(self, start: Array) -> Any:
        return least_squares(
            self._residuals, start, method="lm", max_nfev=MAX_ITERATIONS * (len(start) + 1)
        ).x

    def _cost(self, constants: Array) -> float:
        return float(np.square(self._residuals(constants)).sum())

    def _residuals(self, constants: Array) -> Array:
        solution = self._linear(constants)
        return solution[1] if solution else np.full(len(self.targets), 2.0)  # Worse than any fit.

    def _linear(self, constants: Array) -> tuple[Array, Array] | None:
        """Return the best coefficients and their residuals."""
        rows = self.function(constants.tolist())
        if None in rows:
            return None
        columns = np.array(rows)
        if columns.dtype != float or not np.isfinite(columns).all():
            return None
        sizes = np.abs(columns).max(0)
        sizes[sizes < 1e-100] = np.inf
        weights = np.linalg.lstsq(columns / sizes, self.targets / self.scale, rcond=1e-9)[0]
        residuals = (columns / sizes) @ weights - self.targets / self.scale
        return weights * self.scale / sizes, residuals
