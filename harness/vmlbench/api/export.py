"""`vmlbench export`."""

from pathlib import Path
from typing import Any

from vmlbench.store.runs import load_runs

COLUMNS = ("run", "task", "method", "variant", "model", "seed", "status", "metric", "value")


def export(results: str | Path = "results") -> list[dict[str, Any]]:
    """Return a row for each run and metric. A run that isn't complete has one, with no metric."""
    rows = []
    for run in load_runs(Path(results)):
        manifest = run.manifest
        head = run.id, manifest.task, manifest.method, run.variant, run.model, manifest.seed
        for metric, value in (run.result.metrics or {"": None}).items():
            rows.append(dict(zip(COLUMNS, (*head, run.result.status, metric, value), strict=True)))
    return rows
