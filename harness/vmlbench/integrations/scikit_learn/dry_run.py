"""The option `dry_run`, under which an estimator prices its calls and makes none."""

from collections.abc import Mapping, Sequence
from typing import Any

from vmlbench.errors import UsageError
from vmlbench.method import Method
from vmlbench.reporting.text import counted
from vmlbench.runner.estimate import dollars, known_cost
from vmlbench.runner.items import complete_run, from_options, suite_of
from vmlbench.runner.summary import RunSummary
from vmlbench.store.runs import StoredRun
from vmlbench.task import Task

GO_AHEAD = "To go ahead, take dry_run out of run_options."


def for_real(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key != "dry_run"}


def estimate(
    task: Task[Any], method: Method, items: Sequence[str], options: Mapping[str, Any]
) -> RunSummary:
    runner, selection = from_options(for_real(options))
    return runner.estimate(suite_of(task, method, items), selection=selection)


def complete_unless_dry(
    task: Task[Any], method: Method, items: Sequence[str], options: Mapping[str, Any]
) -> StoredRun:
    """Complete a run. A dry run has no result, so it raises with its price."""
    if not options.get("dry_run"):
        return complete_run(task, method, items, *from_options(for_real(options)))
    rows = estimate(task, method, items, options).estimates
    calls = counted(sum(row.calls for row in rows), "call")
    cost = dollars(None if any(row.cost is None for row in rows) else known_cost(rows))
    raise UsageError(f"This is a dry run. It would make {calls}, cost {cost}. {GO_AHEAD}")
