"""A run's score without each of its test items. That works for any metric, a mean or not."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self
from warnings import catch_warnings
from weakref import WeakKeyDictionary

from vmlbench.analysis.predictions import accounts, loaded
from vmlbench.learning.dataset import Dataset
from vmlbench.learning.text_scores import TextScore
from vmlbench.methods.budget import SHARES
from vmlbench.store.runs import StoredRun
from vmlbench.task import ACCURACY, Compute, Task

MOST_BLOCKS = 100  # A larger test is left out in that many blocks, not item by item.


@dataclass(frozen=True)
class Items:
    count: int
    keys: Sequence[Hashable] = ()  # Of each item or block. Two runs that share one share its key.
    without: Sequence[float] = ()  # The score without it.

    @classmethod
    def of(
        cls, names: Sequence[Hashable], targets: list[Any], predictions: list[Any], score: Compute
    ) -> Self:
        if len(names) < 2:
            return cls(len(names))

        def without(block: slice) -> float:
            rest = targets.copy(), predictions.copy()
            del rest[0][block], rest[1][block]
            return float(score(*rest))

        blocks = [slice(start, None, MOST_BLOCKS) for start in range(min(len(names), MOST_BLOCKS))]
        # Blocks with the same answers bear alike on the score, and a class has few answers.
        answers = [repr((targets[block], predictions[block])) for block in blocks]
        scores = {
            each: without(block) for each, block in dict(zip(answers, blocks, strict=True)).items()
        }
        return cls(len(names), _keys(tuple(names)), [scores[each] for each in answers])

    @classmethod
    def of_mean(cls, named: Sequence[tuple[Hashable, float]]) -> Self:
        """For a score that is the mean of a value for each named item."""
        values = [value for _, value in named]
        return cls.of([name for name, _ in named], values, values, lambda x, _: sum(x) / len(x))


UNKNOWN = Items(0)  # The score is from test items, but the run doesn't say how.
_found: WeakKeyDictionary[StoredRun, dict[str, Items]] = WeakKeyDictionary()


def items_of(run: StoredRun, task: Task[Any], metric: str) -> Items | None:
    """Return None if the metric is no score of the task's test, as in training or in a search."""
    prefix = next(each for each in ("initial_", *SHARES, "") if metric.startswith(each))
    name = metric.removeprefix(prefix)
    if "test" not in run.manifest.data or not name.startswith(task.metric.name):
        return None
    found = _found.setdefault(run, {})
    if metric not in found:
        stored = run.result.metrics[metric] or 0.0
        found[metric] = _find(run, task, name, stored, prefix)
    return found[metric]


def _find(run: StoredRun, task: Task[Any], name: str, stored: float, prefix: str) -> Items:
    for data, predictions in accounts(run, task, prefix):
        # A user's metric may warn or raise on a wrong account, or on a part of the test.
        with catch_warnings(action="ignore"), suppress(Exception):
            if items := _rescored(data, predictions, name, stored):
                return items if all(map(math.isfinite, items.without)) else UNKNOWN
    if name == ACCURACY.name and (known := loaded(task, run.manifest.seed)):
        # The accuracy tells how many items were right. Not knowing which, we pair none of them.
        count = min(run.manifest.settings.get("test_size") or len(known.test), len(known.test))
        right = round(stored * count)
        return Items.of_mean([((run.manifest.setup, n), n < right) for n in range(count)])
    return UNKNOWN


def _rescored(data: Dataset, predictions: Sequence[Any], name: str, stored: float) -> Items | None:
    """Return None unless these predictions give the stored score."""
    part = name.removeprefix(data.metric.name).removeprefix("_")
    chosen = [n for n, example in enumerate(data.test) if not part or example.part == part]
    examples = [data.test[n] for n in chosen]
    score, targets, filled = data.scoring(examples, [predictions[n] for n in chosen])
    if not math.isclose(score(targets, filled), stored, rel_tol=1e-9):
        return None
    names = [example.caption for example in examples]
    if isinstance(score, TextScore):  # Texts are slow to compare, so each pair is scored once.
        return Items.of_mean([*zip(names, map(score.of, targets, filled), strict=True)])
    return Items.of(names, targets, filled, score)


@lru_cache(maxsize=64)
def _keys(names: tuple[Hashable, ...]) -> list[Hashable]:
    """Name the blocks by what they hold, and tell apart the rows that a test holds twice."""
    seen: Counter[Hashable] = Counter()
    keys: list[Hashable] = []
    for block in (names[start::MOST_BLOCKS] for start in range(min(len(names), MOST_BLOCKS))):
        seen[block] += 1
        keys.append(hash((block, seen[block])))
    return keys
