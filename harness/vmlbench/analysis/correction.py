"""Holm's correction, which holds the chance of any false verdict in a family to 5%."""

from collections.abc import Sequence

from vmlbench.analysis.paired import Paired


def corrected(tests: Sequence[tuple[Paired, float]]) -> list[float | None]:
    """Return the p-values of a family of pairs, each against its null. A rout is in no family."""
    made = [None if each.obstacle or each.is_rout else each.p(null) for each, null in tests]
    return [0.0 if each.is_rout else p for (each, _), p in zip(tests, holm(made), strict=True)]


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Correct a family of p-values. None stands for a test that could not be made."""
    corrected = list(p_values)
    order = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    highest = 0.0
    for rank, (p, index) in enumerate(order):
        corrected[index] = highest = min(1.0, max(highest, (len(order) - rank) * p))
    return corrected
