"""A run's score relative to a classical fit of the same training and test examples."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from statistics import fmean
from typing import Any, NamedTuple

from vmlbench.analysis.predictions import accounts
from vmlbench.analysis.scores import Scores
from vmlbench.learning.dataset import Dataset
from vmlbench.store.runs import StoredRun
from vmlbench_suites.fresh.tasks import Family


class _Standing(NamedTuple):
    relative: list[tuple[Hashable, float]]  # On each test item. Their mean is the run's.
    beats_a_constant: bool


def relative(scores: Scores, family: Family) -> Scores:
    """An error is divided by the fit's. From an accuracy, the fit's is taken away."""
    own = scores.metric
    title = f"{own.title} {'÷' if own.is_loss else '−'} the fit's"
    metric = replace(own, name="test_relative", title=title, compute=None, floor=0)
    return scores.averaged(metric, lambda run: _standing(family, run).relative)


def learned_anything(scores: Scores, family: Family) -> bool:
    """Tell whether most runs beat the best constant answer."""
    standings = map(partial(_standing, family), scores.runs)
    return 2 * sum(each.beats_a_constant for each in standings) > len(scores.runs)


@lru_cache(maxsize=1024)
def _standing(family: Family, run: StoredRun) -> _Standing:
    """The examples are those that the run stored, so the fit has its `train_size` too."""
    for data, predictions in accounts(run, family.paper, ""):
        metric, test = data.metric, data.test
        own, fit = _by_item(data, predictions), _by_item(data, family.fit(data))
        if metric.is_loss:
            if data.score(test, predictions) < metric.floor:  # Smaller errors are rounding.
                own = [metric.floor] * len(test)
            unit = max(fmean(fit), metric.floor)
            values = [error / unit for error in own]
        else:
            values = [ours - theirs for ours, theirs in zip(own, fit, strict=True)]
        constant = [data.best_constant()] * len(test)
        return _Standing(
            [(example.caption, value) for example, value in zip(test, values, strict=True)],
            data.rank(test, predictions) < data.rank(test, constant),
        )
    return _Standing([], beats_a_constant=False)


def _by_item(data: Dataset, predictions: Sequence[Any]) -> list[float]:
    score, targets, filled = data.scoring(data.test, predictions)
    return [score([y], [y_hat]) for y, y_hat in zip(targets, filled, strict=True)]
