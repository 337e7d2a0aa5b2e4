"""A suite: the runs of one experiment, and the tables, figures and claims drawn from them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from vmlbench.method import Method
from vmlbench.support.hashing import digest
from vmlbench.task import Task

MAX_SEEDS = 10_000
# A function from a `Board` to tables or figures. Those classes lie in layers above this one.
Drawing = Callable[[Any], Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Arm:
    """A method on a task, run once for each seed and model."""

    task: Task[Any]
    method: Method
    seeds: int = 5
    # Tests beyond the last one, from `context.CURVES`. They are no part of a run's identity.
    tests: frozenset[str] = frozenset()
    # An arm that this one only cuts short. Its tables show these runs too, with their settings.
    shortens: "Arm | None" = None

    def resolve(self, overrides: Mapping[str, Any]) -> Method:
        """Lay the arm's settings over the task's, and the user's over both."""
        own = self.method.model_dump(exclude_unset=True)
        return self.method.with_settings({**self.task.settings, **own, **overrides})

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.resolve({}).model_dump(mode="json") | self.task.options_in({})

    @cached_property
    def key(self) -> str:
        """The same for arms that have the same runs, whatever their suite."""
        return digest([self.task.name, self.method.name, self.settings])

    @property
    def prompts(self) -> bool:
        return bool(self.method.templates())

    def variant(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """Return the settings that depart from the task's protocol."""
        return self.resolve(overrides).differences(self.method.with_settings(self.task.settings))


@dataclass(frozen=True, eq=False)
class Suite:
    """The arms of one experiment, and the tables, figures and claims drawn from their runs."""

    name: str
    summary: str
    arms: Sequence[Arm]
    tables: Sequence[Drawing] = ()
    reproduces: str = ""
    needs: str = ""  # Beyond a text model.
    figures: Sequence[Drawing] = ()
    claims: Sequence[Any] = ()  # Each is a `reporting.claims.Claim`.
    headlines: Sequence[Drawing] = ()  # Tables for the first page of the site.
    # If no model is named, the arms that prompt one are left out, and no default model is used.
    model_optional: bool = False
    # Any other method may run on its tasks, and joins its tables, which find it in `Board.arms`.
    is_open: bool = False
    default_model: str = ""  # In the place of vmlbench's, if the suite is run alone.

    def joined_by(self, *methods: Method) -> Self:
        """Return the suite with these methods too, on each of its tasks."""
        seeds = {arm.task: arm.seeds for arm in self.arms}
        more = [Arm(task, method, seeds[task]) for task in seeds for method in methods]
        return replace(self, arms=[*self.arms, *more])
