"""The contract between the runner and a way of calling a model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from vmlbench.backends.model import Model
from vmlbench.chat import Capability, Reply, Request


@dataclass(frozen=True)
class Profile:
    """What is known of a model before its first call."""

    capabilities: frozenset[Capability] = frozenset({"text"})
    revision: str = ""  # Of the weights, where the name alone doesn't fix them.
    max_images: int | None = None
    context_tokens: int | None = None
    in_process: bool = False  # It is free and batches for itself, so no limiter holds it back.


class Backend(ABC):
    """One model. Construction and `profile` are cheap: heavy imports wait for the first call."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @abstractmethod
    def profile(self) -> Profile:
        """Describe the model, or raise `UsageError`."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Make one attempt at a call, or raise a `ServiceError`. The runner does the retrying."""

    async def close(self) -> None:  # noqa: B027
        """Release connections, threads and weights."""
