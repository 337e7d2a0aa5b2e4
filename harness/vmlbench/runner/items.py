"""Single runs that a function makes for itself, through the one runner and its journal."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vmlbench.context import Context
from vmlbench.errors import ServiceError, UsageError
from vmlbench.method import Method, Outcome
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm, Suite
from vmlbench.task import Task


def run_one(
    task: Task[Any], method: Method, results: Path, items: Iterable[str] = (), **options: Any
) -> StoredRun:
    """Complete a run, or raise. `items` are added to it as tests are: each is paid for once."""
    from vmlbench.api.run import run

    suite = Suite(task.name, "", [Arm(task, method, seeds=1, tests=frozenset(items))])
    summary = run(suite, results=results, **options)
    (stored,) = summary.runs
    if not summary.complete:
        raise ServiceError(f"{summary.reason} The replies so far are kept: call again to go on.")
    if not stored.complete:  # It was skipped.
        raise UsageError(stored.result.reason)
    return stored


def all_items(context: Context[Any]) -> Outcome:
    """Give the value of every item so far, old and new. Its places start with `KIND/ITEM/`."""
    answered = [entry for entry in context.journal if entry.reply]
    return Outcome({}, {entry.place.split("/")[1]: entry.value for entry in answered})
