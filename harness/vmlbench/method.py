"""A method: its settings, the calls it will make, and a deterministic function that makes them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, TypeAdapter

from vmlbench.chat import Capability
from vmlbench.context import Context
from vmlbench.support.validation import validated
from vmlbench.tokens import IMAGE_TOKENS


@dataclass(frozen=True)
class Calls:
    """Calls of one kind: their exact number if none is asked again, and a guess at their size."""

    role: str  # `learner` or `optimizer`.
    count: int
    input_tokens: int
    output_tokens: int
    needs: frozenset[Capability] = frozenset({"text"})
    images: int = 0  # The most in one call.

    @property
    def text_tokens(self) -> int:
        return self.input_tokens - self.images * IMAGE_TOKENS

    def needing(self, capability: Capability) -> Self:
        return replace(self, needs=self.needs | {capability})


@dataclass(frozen=True)
class Outcome:
    """What a run returns. Its metrics must include the task's."""

    metrics: dict[str, float]
    details: Any = field(default_factory=dict)  # JSON, for `show` and for figures.


@dataclass(frozen=True)
class Earlier:
    """What runs did before a setting was added, as in `k: Annotated[int, Earlier(1)] = 3`.

    Those runs then count as runs with that value, so they are not paid for again.
    """

    value: Any


class Method(
    BaseModel, ABC, frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
):
    """The fields of a subclass are its settings. A run's identity holds all their values."""

    name: ClassVar[str]
    version: ClassVar[int] = 1  # Raise it when the same settings would give another result.

    @abstractmethod
    async def run(self, context: Context[Any]) -> Outcome:
        """Do one run. All that is costly or might come out differently goes through `context`."""

    def adapted(self, capabilities: Mapping[str, frozenset[Capability]]) -> Self:
        """Return the method with settings that each role's model can follow. The run keeps them."""
        return self

    def calls(self, data: Any, tests: frozenset[str]) -> list[Calls]:
        """List the calls of one run, or raise `UsageError` if the settings don't fit the data."""
        return []

    @property
    def stops_itself(self) -> bool:
        """Tell whether the replies decide how many calls it makes, so `calls` gives a budget."""
        return False

    def templates(self) -> list[str]:
        """Name the prompt templates of a run, each as `set/name`."""
        return []

    def narrate(self, details: Any) -> Iterable[str]:
        """Tell the course of a run from its stored details, for `vmlbench show`."""
        return []

    @classmethod
    def check_installed(cls) -> None:
        """Raise `UsageError`, with the install command, if a library that it needs is missing."""

    @classmethod
    def with_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Make the method from those of `settings` that it has."""
        given = {key: settings[key] for key in cls.model_fields if key in settings}
        return validated(cls, given, "setting")

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        """Make the method of a stored run, from the settings in its manifest."""
        return cls.with_settings({**cls.earlier_settings(), **stored})

    @classmethod
    @cache
    def earlier_settings(cls) -> Mapping[str, Any]:
        """Return the value of each `Earlier`, as a manifest would hold it."""
        settings = {}
        for name, setting in cls.model_fields.items():
            for mark in setting.metadata:
                if isinstance(mark, Earlier):
                    kind: TypeAdapter[Any] = TypeAdapter(setting.annotation or Any)
                    settings[name] = kind.dump_python(kind.validate_python(mark.value), mode="json")
        return settings

    def differences(self, other: Self) -> dict[str, Any]:
        """Return the settings in which this method departs from `other`."""
        theirs = other.model_dump(mode="json")
        mine = self.model_dump(mode="json")
        return {key: value for key, value in mine.items() if value != theirs.get(key)}
