"""Everything that is installed, by name. Built-in parts and plugins arrive the same way."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any, Self

from vmlbench.backends.base import BackendKind
from vmlbench.errors import UsageError, unknown
from vmlbench.method import Method
from vmlbench.prompts import PromptFolder
from vmlbench.reporting.flags import Flags
from vmlbench.suite import Suite
from vmlbench.task import Task

Component = Suite | Task[Any] | type[Method] | BackendKind | PromptFolder | Flags
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")  # Names become parts of paths and commands.


@dataclass
class Registry:
    suites: dict[str, Suite] = field(default_factory=dict)
    tasks: dict[str, Task[Any]] = field(default_factory=dict)
    methods: dict[str, type[Method]] = field(default_factory=dict)
    backends: dict[str, BackendKind] = field(default_factory=dict)
    prompts: list[PromptFolder] = field(default_factory=list)
    flags: list[Flags] = field(default_factory=list)

    @classmethod
    def installed(cls) -> Self:
        """Collect what the entry points of the group `vmlbench` list."""
        registry = cls()
        for entry_point in entry_points(group="vmlbench"):
            try:
                for component in entry_point.load():
                    registry.add(component)
            except Exception as error:  # A plugin's import can raise anything.
                owner = entry_point.dist.name if entry_point.dist else entry_point.name
                raise UsageError(
                    f"Can't load {entry_point.value} of {owner}: {str(error).rstrip('.')}. "
                    "Mend or uninstall that package."
                ) from error
        return registry

    def add(self, component: Component) -> None:
        """Register a component. A suite brings its tasks and methods."""
        match component:
            case Suite():
                _put(self.suites, "suite", component.name, component)
                for arm in component.arms:
                    self.add(arm.task)
                    self.add(type(arm.method))
            case Task():
                _put(self.tasks, "task", component.name, component)
            case BackendKind():
                _put(self.backends, "backend", component.name, component)
            case PromptFolder():
                self.prompts.append(component)
            case Flags():
                self.flags.append(component)
            case type() if issubclass(component, Method):
                _put(self.methods, "method", component.name, component)
            case _:
                raise UsageError(
                    f"{component!r} is no Suite, Task, Method class, BackendKind or PromptFolder."
                )

    def find_suites(self, wanted: Iterable[str | Suite]) -> list[Suite]:
        """Look suites up by name. `all` stands for every one."""
        found: list[Suite] = []
        for suite in wanted:
            if isinstance(suite, Suite):
                found.append(suite)
            elif suite == "all":
                found.extend(self.suites.values())
            elif suite in self.suites:
                found.append(self.suites[suite])
            else:
                raise unknown("suite", suite, [*self.suites, "all"])
        return list(dict.fromkeys(found))


def _put(named: dict[str, Any], kind: str, name: str, component: object) -> None:
    if not _NAME.fullmatch(name):
        raise UsageError(f"The {kind} {name!r} needs a name of a-z, 0-9, '.', '_' and '-'.")
    if named.setdefault(name, component) is not component:
        raise UsageError(f"The {kind} {name!r} is defined twice.")
