"""`vmlbench export`."""

from pathlib import Path

from vmlbench.analysis.scores import Scores
from vmlbench.api.selecting import open_results
from vmlbench.own.stored import registry_for
from vmlbench.reporting.displays import Rows

COLUMNS = ("run", "task", "method", "variant", "model", "seed", "status", "metric", "value")


def export(results: str | Path = "results") -> Rows:
    """Return a row for each run and metric. A run that isn't complete has one, with no metric.

    A run that the tables show as `failed` has that status.
    """
    rows, tasks = Rows(), registry_for(Path(results)).tasks
    for run in open_results(results)[0]:
        manifest, task = run.manifest, tasks.get(run.manifest.task)
        failed = task and run.complete and Scores(task.metric).value(run) is None
        status = "failed" if failed else run.result.status
        seed = manifest.seed if run.has_manifest else None
        head = run.id, manifest.task, manifest.method, run.variant, run.model, seed
        for metric, value in (run.result.metrics or {"": None}).items():
            rows.append(dict(zip(COLUMNS, (*head, status, metric, value), strict=True)))
    return rows
