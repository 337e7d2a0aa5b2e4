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
        groups[reason, models_label(labels.of(run))].append(run)
    rows = [
        [
            Cell(reason),
            Cell(str(len(alike)), runs=tuple(run.id for run in alike)),
            Cell(model),
            Cell(", ".join(dict.fromkeys(run.manifest.task for run in alike))),
            Cell(", ".join(dict.fromkeys(run.manifest.method for run in alike))),
        ]
        for (reason, model), alike in groups.items()
    ]
    if rows:
        yield Table(TITLE, ["Why", "Runs", "Model", "Tasks", "Methods"], [Section(rows)])
