"""Runs that are missing, and the options that would make them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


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
