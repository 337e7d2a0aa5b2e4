"""What is missing from a report, and the commands that fill it."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

FILL = "To fill what is missing:"


@dataclass(frozen=True)
class Gap:
    task: str
    method: str
    options: tuple[str, ...]  # Those of `vmlbench run` that give the entrant's runs.


def run_options(
    specs: Mapping[str, str], departures: Mapping[str, Any], seeds: int | None
) -> tuple[str, ...]:
    model = specs.get("learner") or specs.get("optimizer")
    options = ["--model", model] if model else []
    if specs.get("optimizer", model) != model:
        options += ["--optimizer", specs["optimizer"]]
    for key, value in sorted(departures.items()):
        if key == "prompts":
            options += ["--prompts", "FOLDER"]
        else:
            options += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return (*options, "--seeds", str(seeds)) if seeds else tuple(options)


def commands(suite: str, gaps: Iterable[Gap | None]) -> list[str]:
    """Return few commands that between them run what is missing, and nothing else."""
    methods: defaultdict[tuple[tuple[str, ...], str], set[str]] = defaultdict(set)
    for gap in filter(None, gaps):
        methods[gap.options, gap.task].add(gap.method)
    tasks = defaultdict(list)
    for (options, task), names in methods.items():
        tasks[options, tuple(sorted(names))].append(task)
    return [
        shlex.join(
            ["vmlbench", "run", suite, *_each("--task", names), *_each("--method", how), *options]
        )
        for (options, how), names in tasks.items()
    ]


def _each(option: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (option, value)]
