"""Runs that are missing, why, and the options that would make them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NOT_RUN = "not run"
ELSEWHERE = "under another label"  # Its run had another version of the model, or other parameters.


@dataclass(frozen=True)
class Missing:
    """A seed that a cell lacks."""

    cell: str  # Its method, task and models, in words.
    seed: int
    state: str = NOT_RUN  # Or the status of its run, or `ELSEWHERE`.
    reason: str = ""

    @property
    def is_unfinished(self) -> bool:
        return self.state not in (NOT_RUN, ELSEWHERE)


@dataclass(frozen=True)
class Gap:
    task: str
    method: str
    options: tuple[str, ...]  # Those of `vmlbench run` that give the entrant's runs.
    redo: tuple[str, ...] = ()  # The ids of runs that stand in their place, and must go first.
    results: tuple[str, ...] = ()  # The option that names their folder.


@dataclass(frozen=True)
class Paths:
    """The files and folders that a printed command must name again."""

    results: Path = Path("results")
    models_file: Path | None = None
    prompts: Path | None = None
    data_dir: Path | None = None
    models_files: Mapping[str, Path] = field(default_factory=dict)  # Of earlier commands, by spec.

    @property
    def results_option(self) -> tuple[str, ...]:
        folder = shown(self.results)
        return () if folder == "results" else ("--results", folder)


def shown(path: Path) -> str:
    """Give a path within the working folder as relative, so that a report holds on any machine."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def run_options(
    specs: Mapping[str, str],
    departures: Mapping[str, Any],
    seeds: int | None,
    paths: Paths = Paths(),
) -> tuple[str, ...]:
    model = specs.get("learner") or specs.get("optimizer")
    options = ["--model", model] if model else []
    if specs.get("optimizer", model) != model:
        options += ["--optimizer", specs["optimizer"]]
    for key, value in sorted(departures.items()):
        if key == "prompts":
            options += ["--prompts", shown(paths.prompts) if paths.prompts else "FOLDER"]
        else:
            options += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    if seeds:
        options += ["--seeds", str(seeds)]
    files = filter(None, [paths.models_file, *map(paths.models_files.get, specs.values())])
    for option, path in (("--models", next(files, None)), ("--data-dir", paths.data_dir)):
        if path:
            options += [option, shown(path)]
    return (*options, *paths.results_option)
