"""`vmlbench export`."""

from pathlib import Path
from typing import Any

from vmlbench.analysis.scores import Scores
from vmlbench.own.stored import registry_for
from vmlbench.store.runs import load_runs

COLUMNS = ("run", "task", "method", "variant", "model", "seed", "status", "metric", "value")


def export(results: str | Path = "results") -> list[dict[str, Any]]:
    """Return a row for each run and metric. A run that isn't complete has one, with no metric.

    A run that the tables show as `failed` has that status.
    """
    rows, tasks = [], registry_for(Path(results)).tasks
    for run in load_runs(Path(results)):
        manifest, task = run.manifest, tasks.get(run.manifest.task)
        failed = task and run.complete and Scores(task.metric).value(run) is None
        status = "failed" if failed else run.result.status
        head = run.id, manifest.task, manifest.method, run.variant, run.model, manifest.seed
        for metric, value in (run.result.metrics or {"": None}).items():
            rows.append(dict(zip(COLUMNS, (*head, status, metric, value), strict=True)))
    return rows
