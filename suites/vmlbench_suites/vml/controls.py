"""The controls that stand beside each task."""

from collections.abc import Iterable
from typing import Any

from vmlbench.methods.controls import Constant, Sklearn
from vmlbench.reporting.layout import Entry
from vmlbench.suite import Arm
from vmlbench.task import Task

METHODS = {"Constant": Constant(), "SVM": Sklearn()}
NOTE = "Controls: the best constant answer on the test set, and scikit-learn's untuned SVM."


def controls(task: Task[Any]) -> dict[str, Arm]:
    return {name: Arm(task, method) for name, method in METHODS.items()}


def tasks_of(arms: Iterable[Arm]) -> list[Task[Any]]:
    return list(dict.fromkeys(arm.task for arm in arms))


def with_controls(*arms: Arm) -> list[Arm]:
    return [*arms, *(arm for task in tasks_of(arms) for arm in controls(task).values())]


def entries(*given: Entry) -> list[Entry]:
    """Add the controls of their tasks."""
    tasks = tasks_of(entry.arm for entry in given)
    floors = ((name, arm) for task in tasks for name, arm in controls(task).items())
    return [*given, *(Entry(f"{name} (control)", arm) for name, arm in floors)]
