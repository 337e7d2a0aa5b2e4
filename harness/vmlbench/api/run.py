"""`vmlbench run`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.backends.spec import resolve_backends
from vmlbench.errors import UsageError
from vmlbench.prompts import PromptLibrary
from vmlbench.registry import Registry
from vmlbench.reporting.board import Board
from vmlbench.reporting.table import Table
from vmlbench.reporting.terminal import open_console
from vmlbench.reporting.text import printable
from vmlbench.runner.execute import Runner
from vmlbench.runner.plan import PlannedRun, Selection, plan
from vmlbench.runner.progress import Progress
from vmlbench.runner.workspace import Workspace
from vmlbench.store.runs import StoredRun, open_run
from vmlbench.suite import Suite
from vmlbench.sync import wait_for


@dataclass(frozen=True)
class RunSummary:
    runs: list[StoredRun]
    tables: list[Table]
    calls: int  # Made by this invocation.
    complete: bool


def run(
    *suites: str | Suite,
    model: str | Sequence[str] = DEFAULT_MODEL,
    optimizer: str | None = None,
    task: str | Sequence[str] = (),
    method: str | Sequence[str] = (),
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    curves: bool = False,
    results: str | Path = "results",
    models_file: str | Path | None = None,
    prompts: str | Path | None = None,
    data_dir: str | Path | None = None,
    concurrency: int | None = None,
) -> RunSummary:
    """Run suites, or resume them, and return their runs and tables.

    The arguments are the options of `vmlbench run`, with `settings` for `--set`.
    """
    registry = Registry.installed()
    if not (chosen := registry.find_suites(suites)):
        raise UsageError("Name a suite to run. `vmlbench list` shows them.")
    selection = Selection(
        _listed(task), _listed(method), seeds, settings or {}, curves, _path(data_dir)
    )
    arms = selection.arms(chosen)
    specs = _listed(model)
    backends = resolve_backends(
        [*specs, *filter(None, [optimizer])], registry.backends, _path(models_file)
    )
    casts = [
        {"learner": backends[spec], "optimizer": backends[optimizer or spec]} for spec in specs
    ]
    planned = plan(chosen, casts, selection, PromptLibrary(registry.prompts, _path(prompts)))

    workspace, console = Workspace(Path(results)), open_console(stderr=True)
    workspace.prepare()
    _announce_found(planned, workspace, console)
    pending = [each for each in planned if not workspace.is_current(each)]
    progress = Progress(pending, console)
    with progress.showing():
        wait_for(Runner(workspace, progress, concurrency).run_all(pending))
    for reason, count in progress.faults.items():
        console.print(printable(f"{count} incomplete: {reason}"), style="red", soft_wrap=True)

    stored = [open_run(workspace.folder(each)) for each in planned]
    board = Board(stored, arms, seeds)
    tables = [table for suite in chosen for draw in suite.tables for table in draw(board)]
    return RunSummary(stored, tables, progress.calls, complete=not progress.faults)


def _announce_found(planned: Sequence[PlannedRun], workspace: Workspace, console: Console) -> None:
    if found := sum(map(workspace.is_complete, planned)):
        console.print(
            f"Found {found} of {len(planned)} runs complete in {workspace.results}. "
            "To run them afresh, name another folder with --results.",
            soft_wrap=True,
        )


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _path(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path)
