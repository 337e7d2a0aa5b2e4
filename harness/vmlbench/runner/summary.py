"""What `run` returns."""

from dataclasses import dataclass, field
from typing import Any

from vmlbench.reporting.displays import Figures, Rows, Story, Tables
from vmlbench.reporting.run_view import Run
from vmlbench.runner.estimate import Estimate


@dataclass(frozen=True)
class RunSummary:
    """The runs and tables that `run` returns."""

    runs: list[Run]
    tables: Tables = field(repr=False)  # The suites', or in a dry run the estimate's.
    calls: int = 0  # Made by this invocation.
    reason: str = ""  # The most common reason for which a run was left unfinished.
    estimates: list[Estimate] = field(default_factory=list)  # Of a dry run, for each model.

    @property
    def complete(self) -> bool:
        return not self.reason

    @property
    def figures(self) -> Figures:
        return self.tables.figures

    def to_pandas(self) -> Any:
        """Return a row for each of `runs`, in their order, with its score and all its metrics."""
        return Rows(map(_row, self.runs)).to_pandas()

    def _repr_html_(self) -> str | None:
        left = "" if self.complete else Story(f"Not complete: {self.reason}")._repr_html_()
        return left + (self.tables._repr_html_() or "") or None


def _row(run: Run) -> dict[str, Any]:
    return {
        "run": run.id,
        "task": run.manifest.task,
        "method": run.manifest.method,
        "variant": run.variant,
        "model": run.model,
        "seed": run.manifest.seed,
        "status": "failed" if run.complete and run.score is None else run.result.status,
        "score": run.score,
        **run.result.metrics,
    }
