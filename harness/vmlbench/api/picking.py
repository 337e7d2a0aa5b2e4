"""Choosing the methods and tasks of a table, from a suite's table or from all that was run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vmlbench.analysis.board import Board
from vmlbench.errors import unknown
from vmlbench.reporting.layout import Entry, by_label
from vmlbench.store.records import settings_label
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm


@dataclass(frozen=True)
class Picker:
    runs: Sequence[StoredRun]
    known: Sequence[Arm]

    @cached_property
    def _arms(self) -> dict[str, Arm]:
        """By key, the plainest first."""
        arms: dict[str, Arm] = {}
        for arm in sorted(self.known, key=lambda arm: len(arm.variant({}))):
            arms.setdefault(arm.key, arm)
        return arms

    @cached_property
    def _ran(self) -> list[Arm]:
        board = Board(self.runs, self.known)
        return [arm for arm in self._arms.values() if board.entrants([arm])]

    def pick(
        self,
        given: Sequence[Entry],
        methods: Sequence[str],
        tasks: Sequence[str],
        add: Sequence[str],
    ) -> list[Entry]:
        """Keep the named methods and tasks of `given`, in that order. Any that it lacks join it."""
        all_methods, all_tasks = _methods(self.known), _tasks(self.known)
        for kind, names, valid in (
            ("method", methods, all_methods),
            ("task", tasks, all_tasks),
            ("method or task", add, [*all_methods, *all_tasks]),
        ):
            for name in names:
                if name not in valid:
                    raise unknown(kind, name, sorted(valid))
        arms = [entry.arm for entry in given] or [
            arm
            for arm in self._ran
            if arm.method.name in (methods or all_methods) and arm.task.name in (tasks or all_tasks)
        ]
        methods = [*(methods or _methods(arms)), *(name for name in add if name in all_methods)]
        tasks = [*(tasks or _tasks(arms)), *(name for name in add if name in all_tasks)]
        return [
            entry
            for task in dict.fromkeys(tasks)
            for method in dict.fromkeys(methods)
            for entry in self._entries(given, task, method)
        ]

    def _entries(self, given: Sequence[Entry], task: str, method: str) -> list[Entry]:
        own = [entry for entry in given if entry.arm.method.name == method]
        if task in _tasks([entry.arm for entry in given]) and own:
            return [entry for entry in own if entry.arm.task.name == task]
        if own:  # The table's own variants of the method, on a task that joins it.
            new = next(arm.task for arm in self.known if arm.task.name == task)
            arms = ((first, Arm(new, first.arm.method)) for first, *_ in by_label(own).values())
            return [replace(entry, arm=self._arms.get(arm.key, arm)) for entry, arm in arms]
        ran, plain = (
            [arm for arm in arms if (arm.task.name, arm.method.name) == (task, method)]
            for arms in (self._ran, self._arms.values())
        )
        return [Entry(_label(arm), arm) for arm in ran or plain[:1]]

    def rivals(self, entries: Sequence[Entry]) -> list[Arm]:
        """The arms of the board. A new one takes all the runs of its method and task."""
        arms = [entry.arm for entry in entries]
        new = {(arm.task.name, arm.method.name) for arm in arms if arm.key not in self._arms}
        return [*(arm for arm in self.known if (arm.task.name, arm.method.name) not in new), *arms]


def _methods(arms: Sequence[Arm]) -> list[str]:
    return list(dict.fromkeys(arm.method.name for arm in arms))


def _tasks(arms: Sequence[Arm]) -> list[str]:
    return list(dict.fromkeys(arm.task.name for arm in arms))


def _label(arm: Arm) -> str:
    variant = settings_label(arm.variant({}))
    return f"{arm.method.name} [{variant}]" if variant else arm.method.name
