"""Which parameters only some configurations use, as far as a study's trials show it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vmlbench.hpo.space import Choice, Config, Integer, Space, as_json


@dataclass(frozen=True)
class Condition:
    """The values of another parameter with which one was used. With no `parent`, none tells."""

    parent: str = ""
    values: tuple[str, ...] = ()  # As JSON.

    @property
    def wording(self) -> str:
        return " or ".join(self.values)

    def holds(self, config: Config) -> bool:
        return self.parent in config and as_json(config[self.parent]) in self.values


def conditions(space: Space, finished: Sequence[Config]) -> dict[str, Condition]:
    """Return a condition for each parameter that a finished trial did without."""
    parents = [name for name in space if isinstance(space[name], Choice | Integer)]
    return {
        name: _condition(name, parents, finished)
        for name in space
        if any(name not in config for config in finished)
    }


def _condition(name: str, parents: Iterable[str], finished: Sequence[Config]) -> Condition:
    """Of the parents that explain every trial, take the one that needs the fewest values."""
    users = [config for config in finished if name in config]
    others = [config for config in finished if name not in config]
    candidates = (
        Condition(parent, tuple(sorted({as_json(config[parent]) for config in users})))
        for parent in parents
        if parent != name and users and all(parent in config for config in users)
    )
    fitting = (each for each in candidates if not any(map(each.holds, others)))
    return min(fitting, key=lambda each: len(each.values), default=Condition())
