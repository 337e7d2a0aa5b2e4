"""Opening a results folder, for the commands that only read it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vmlbench.analysis.gaps import Paths
from vmlbench.analysis.scores import Scores
from vmlbench.errors import unknown
from vmlbench.own.model_notes import with_model_notes
from vmlbench.reporting.terminal import notify
from vmlbench.store.runs import StoredRun, distinct, open_run, run_folders
from vmlbench.support.names import listed
from vmlbench.task import Task


def open_results(
    results: str | Path, model: str | Sequence[str] = (), models_file: str | Path | None = None
) -> tuple[list[StoredRun], Paths]:
    """Open all runs, or those of `model`, by spec or label, and those with no model."""
    copies = list(map(open_run, run_folders(Path(results))))
    for copy in copies:
        if copy.result.status == "damaged":
            notify(f"A damaged run: {copy.result.reason}")
    paths = Paths(Path(results), Path(models_file) if models_file else None)
    runs, paths = with_model_notes(distinct(copies), paths)
    models = listed(model)
    known = {name for run in runs for each in run.manifest.models.values() for name in each.names}
    for name in models:
        if name not in known:
            raise unknown("model", name, sorted(known))
    return [run for run in runs if not models or run.uses_any(models)], paths


def status_of(run: StoredRun, tasks: Mapping[str, Task[Any]]) -> str:
    """A run that the tables show as `failed` has that status."""
    task = tasks.get(run.manifest.task)
    failed = task and run.complete and Scores(task.metric).value(run) is None
    return "failed" if failed else run.result.status
