"""The trials before the surrogate takes over: a learnt portfolio, or points spread evenly."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from vmlbench.hpo.space import Choice, Config, Space

PORTFOLIOS = Path(__file__).parent / "portfolios.json"  # Written by benchmarks/tuner_dev.py.
FEWEST_TRIALS = 4  # That the surrogate learns from.
FEWEST_OTHERS = 2  # Beside a portfolio, which may lie in one corner of the space.
PORTFOLIO = "portfolio"  # As the `source` of a trial.


def portfolio(space: Space) -> list[Config]:
    """Return the configurations that did best on other data, for a model with these parameters.

    More than half of the space's names and of that model's must be shared, as numbers.
    """
    numeric = {name for name in space if not isinstance(space[name], Choice)}
    for configs in _portfolios().values():
        if 2 * len(numeric & configs[0].keys()) > max(len(space), len(configs[0])):
            return configs
    return []


def opening_trials(configs: Sequence[Config], given: int) -> int:
    """Count the trials before the surrogate's first, with a portfolio and `given` first trials."""
    return max(FEWEST_TRIALS, len(configs) + max(given, FEWEST_OTHERS))


@cache
def _portfolios() -> dict[str, list[Config]]:
    learnt: dict[str, list[Config]] = json.loads(PORTFOLIOS.read_bytes())
    return learnt
