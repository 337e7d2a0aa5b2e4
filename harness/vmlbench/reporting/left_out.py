"""The table of the runs that no cell counts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from vmlbench.analysis.labels import ModelLabels
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.store.records import models_label
from vmlbench.store.runs import StoredRun

TITLE = "Runs left out of the tables"


def why_unfinished(run: StoredRun) -> str:
    return f"{run.result.status.capitalize()}. {run.result.reason}"


def left_out_table(runs: Iterable[tuple[StoredRun, str]], labels: ModelLabels) -> Iterator[Table]:
    """Yield it if there are any runs. Each comes with its reason."""
    groups = defaultdict(list)
    for run, reason in runs:
        groups[reason].append(run)
    rows = [
        [Cell(why, _whose(alike, labels)), Cell(str(len(alike)), runs=tuple(r.id for r in alike))]
        for why, alike in groups.items()
    ]
    if rows:
        yield Table(TITLE, ["Why", "Runs"], [Section(rows)], name="left-out")


def _whose(runs: Iterable[StoredRun], labels: ModelLabels) -> str:
    """A line for each method and model, with its tasks."""
    tasks = defaultdict(set)
    for run in runs:
        if run.has_manifest:
            parts = filter(None, [run.manifest.method, models_label(labels.of(run))])
            tasks[" with ".join(parts)].add(run.manifest.task)
    return "\n".join(f"{who}: {', '.join(sorted(names))}" for who, names in tasks.items())
