"""The options that the commands on stored runs share."""

from collections.abc import Sequence
from pathlib import Path

from vmlbench.errors import unknown
from vmlbench.store.runs import StoredRun, load_runs


def runs_of_models(results: Path, models: Sequence[str]) -> list[StoredRun]:
    """Open the runs of `models`, by spec or label, and those with no model. None means all."""
    runs = load_runs(results)
    records = [model for run in runs for model in run.manifest.models.values()]
    known = sorted({name for model in records for name in model.names})
    for name in models:
        if name not in known:
            raise unknown("model", name, known)
    return [run for run in runs if not models or run.uses_any(models)]
