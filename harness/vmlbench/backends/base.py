"""The contract between the runner and a way of calling a model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vmlbench import tokens
from vmlbench.errors import ServiceError, TransientError

if TYPE_CHECKING:
    from vmlbench.backends.model import Model
    from vmlbench.backends.prices import Price
    from vmlbench.chat import Capability, Reply, Request

REASONING_ROOM = 16_384  # Tokens added to the cap of a model that reasons before it answers.


@dataclass(frozen=True)
class Profile:
    """What is known of a model before its first call."""

    capabilities: frozenset[Capability] = frozenset({"text"})
    revision: str = ""  # Of the weights, where the name alone doesn't fix them.
    precision: str = field(default="", kw_only=True)  # Of its numbers, where we choose it.
    max_images: int | None = None
    context_tokens: int | None = None
    in_process: bool = False  # It is free and batches for itself, so no limiter holds it back.
    reasons: bool = False  # It is known to spend hidden tokens before it answers.
    may_open_thought: bool = False  # Its chat template, which we can't see, may start it thinking.
    endpoint: str = ""  # Models with the same endpoint share one limiter.
    bills_cache: bool = False  # A prompt prefix costs less once a call has written it to a cache.


class CapabilityError(ServiceError):
    """The model turns out to lack a capability, so the runs that need it are skipped."""

    may_be_billed = False

    def __init__(self, message: str, capability: Capability = "text") -> None:
        super().__init__(message)
        self.capability = capability


class UnreachableError(TransientError):
    """Nothing accepts a connection at the model's address."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.may_be_billed = False


class AnswerLostError(TransientError):
    """The service may have done the work and billed it, but no reply arrived."""


class AdjustedError(TransientError):
    """The service refused a setting, which the backend now leaves out. Call again at once."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.may_be_billed = False


class Backend(ABC):
    """One model. Construction and `profile` are cheap: heavy imports wait for the first call."""

    reasons = False  # Set where it is known. Else the gateway learns it from the replies.

    def __init__(self, model: Model) -> None:
        self.model = model

    @abstractmethod
    def profile(self) -> Profile:
        """Describe the model, or raise `UsageError`."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Make one attempt at a call, or raise a `ServiceError`. The gateway does the retrying."""

    def list_price(self) -> Price | None:
        """Return what the provider is known to charge."""
        return None

    def tier_price(self, tier: str) -> Price | None:
        """Return what it charges for a reply with this `tier`."""
        return self.list_price()

    def context_tokens(self) -> int | None:
        """Return the most tokens that the model takes, where that is known."""
        return self.model.context_tokens or self.profile().context_tokens

    def most_output(self, request: Request) -> int:
        """Return the cap to generate with, reasoning included."""
        if request.score:
            return 1
        room = REASONING_ROOM if self.reasons or request.room_to_reason else 0
        return self.model.max_tokens or request.max_tokens + room

    def most_tokens(self, request: Request) -> tuple[int, int]:
        """Return the most tokens that one attempt can be billed: read, and written."""
        return tokens.most_prompt(request), self.most_output(request)

    async def close(self) -> None:  # noqa: B027
        """Release connections, threads and weights."""


@dataclass(frozen=True)
class BackendKind:
    """What the first part of a model spec stands for."""

    name: str
    path: str  # "module:Class", or a function of a `Model`. It is imported on use.

    def create(self, model: Model) -> Backend:
        backend: Backend = resolve_name(self.path)(model)
        return backend


@contextmanager
def after_paying_for(reply: Reply) -> Iterator[None]:
    """Have a failure that comes after this reply charged at the reply's usage."""
    try:
        yield
    except ServiceError as error:
        error.paid_for = reply
        raise


def used_capabilities(request: Request) -> list[Capability]:
    """Return what a request needs beyond text."""
    used: dict[Capability, object] = {
        "images": any(turn.images for turn in request.messages),
        "tools": request.tools,
        "prompt_logprobs": request.score,
    }
    return [capability for capability, needed in used.items() if needed]
