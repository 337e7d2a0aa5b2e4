"""`vmlbench export`."""

from pathlib import Path

from vmlbench.analysis.labels import ModelLabels
from vmlbench.analysis.updates import updates_of
from vmlbench.api.selecting import open_results, status_of
from vmlbench.own.stored import registry_for
from vmlbench.reporting.displays import Rows
from vmlbench.store.records import models_label

COLUMNS = ("run", "task", "method", "variant", "model", "seed", "status", "metric", "value")


def export(results: str | Path = "results") -> Rows:
    """Return a row for each run and metric. A run that isn't complete has one, with no metric.

    A run that the tables show as `failed` has that status.
    """
    runs, tasks = open_results(results)[0], registry_for(Path(results)).tasks
    rows, labels = Rows(), ModelLabels(runs)
    for run in runs:
        manifest, updates = run.manifest, updates_of(run)
        models = {
            role: model.with_precision(model.spec) + labels.marks(run, role)
            for role, model in manifest.models.items()
        }
        seed = manifest.seed if run.has_manifest else None
        head = run.id, manifest.task, manifest.method, run.variant, models_label(models), seed
        faults = {"failed_updates": updates.failed, "never_trained": updates.never_trained}
        metrics = run.result.metrics | {name: float(n) for name, n in faults.items() if n}
        status = status_of(run, tasks)
        for metric, value in (metrics or {"": None}).items():
            rows.append(dict(zip(COLUMNS, (*head, status, metric, value), strict=True)))
    return rows
