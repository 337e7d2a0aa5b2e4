"""What LLAMBO's authors logged with GPT-3.5. None of it was measured here.

The two JSON files condense the logs of https://github.com/tennisonliu/LLAMBO at commit 196fe237,
copyright 2024 Tennison Liu, under the licence in `llambo-LICENSE.txt`.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from vmlbench.hpo.space import Config, check
from vmlbench_suites.bayesmark.models import MODELS

SOURCE = "Liu, Astorga, Seedat and van der Schaar, ICLR 2024: LLAMBO's logs, with GPT-3.5"
CHANGED = (
    "adaboost"  # It is another algorithm than in their scikit-learn, so no score carries over.
)
STARTS = Path(__file__).with_name("llambo-starts.json")  # By model and seed, in the space's order.
# By task and seed, each trial that was the best so far: its number, error and held-out error.
RECORDS = Path(__file__).with_name("llambo-records.json")


@cache
def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def starts(model: str) -> list[list[Config]]:
    """Return the five first trials of each seed. All data sets share them."""
    space = MODELS[model].space
    return [
        [check(space, dict(zip(space, values, strict=True))) for values in seed]
        for seed in _read(STARTS)[model]
    ]


def records(task: str) -> list[list[tuple[int, float, float]]]:
    found: list[list[tuple[int, float, float]]] = _read(RECORDS).get(task, [])
    return found
