"""The controls that stand beside each task."""

from collections.abc import Iterable, Sequence
from typing import Any

from vmlbench.analysis.board import Board, Entrant
from vmlbench.methods.controls import Constant, Sklearn
from vmlbench.reporting.cells import mean_cell
from vmlbench.reporting.table import Cell, Section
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


def section(
    board: Board, entrant: Entrant, tasks: Sequence[Task[Any]], decimals: int = 3
) -> Section:
    """A row for each control, with its mean score on each task."""

    def cell(name: str, task: Task[Any]) -> Cell:
        return mean_cell(board.scores(controls(task)[name], entrant), decimals)

    rows = [[Cell(name), *(cell(name, task) for task in tasks)] for name in METHODS]
    return Section(rows, "Controls (mean)")
