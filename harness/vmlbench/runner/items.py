"""Runs that have no score, and grow by items: an estimator's rows, questions, a study's trials.

The items are the run's tests. So each is paid for once, and a cap counts all of them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from vmlbench.context import Context
from vmlbench.errors import ServiceError, UsageError, unknown
from vmlbench.method import Method, Outcome
from vmlbench.runner.runner import EVERYTHING, Runner
from vmlbench.runner.selection import Selection
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm, Suite
from vmlbench.task import Task


def from_options(options: Mapping[str, Any]) -> tuple[Runner, Selection]:
    """Make a quiet runner and a selection from keywords of `vmlbench.run`."""
    running = {field.name for field in fields(Runner) if field.init}
    selecting = {field.name for field in fields(Selection)}
    for name in options.keys() - running - selecting:
        raise unknown("option", name, running | selecting)
    runner = Runner(**{"quiet": True, **{key: options[key] for key in options.keys() & running}})
    return runner, Selection(**{key: options[key] for key in options.keys() & selecting})


def suite_of(task: Task[Any], method: Method, items: Iterable[str]) -> Suite:
    return Suite(task.name, "", [Arm(task, method, seeds=1, tests=frozenset(items))])


def complete_run(
    task: Task[Any],
    method: Method,
    items: Iterable[str],
    runner: Runner,
    selection: Selection = EVERYTHING,
) -> StoredRun:
    """Complete one run with these items, or raise."""
    summary = runner.run(suite_of(task, method, items), selection=selection)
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
