"""What is said to a model and what comes back, in terms that no provider owns."""

from collections.abc import Iterable
from operator import add
from typing import Any, Literal, Self

from msgspec import Struct, structs

from vmlbench.support.hashing import digest

Capability = Literal["text", "images", "tools", "prompt_logprobs"]
Finish = Literal["stop", "tool_calls", "length", "refusal", "filtered", "overflow"]
# The ends of a call that gives no reply, and would give none if it were asked again: the failure
# that each counts as, and why.
NO_REPLY: dict[Finish, tuple[str, str]] = {
    "filtered": ("refused", "a content filter refused the prompt"),
    "overflow": ("overflow", "the model's own text overflowed its context"),
}


class Record(Struct, frozen=True, omit_defaults=True):
    """Defaults are left out of the JSON, so a new field changes no stored digest."""


class Image(Record, frozen=True):
    """A picture, as a part of a message."""

    png: bytes


class Tool(Record, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]  # A JSON schema.


class ToolCall(Record, frozen=True):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so possibly invalid.


class Message(Record, frozen=True):
    """One turn of a chat."""

    role: Literal["system", "user", "assistant", "tool"]
    parts: tuple[str | Image, ...]
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    native: Any = None  # See `Reply.native`.

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def images(self) -> list[Image]:
        return [part for part in self.parts if isinstance(part, Image)]


def user(*parts: str | Image) -> Message:
    return Message("user", parts)


class Hints(Record, frozen=True):
    """Advice on scheduling and caching. It never changes what a reply is read as."""

    rounds_left: int = 0  # Serial calls that wait for this one. Higher goes first.
    shared_parts: int = 0  # Leading parts of the first message that many calls repeat.
    end: str = ""  # Once this regular expression matches the answer's start, no more is read.


class Request(Record, frozen=True):
    """One call, in terms that no provider owns."""

    messages: tuple[Message, ...]
    max_tokens: int  # For the answer. A model that reasons gets room on top.
    temperature: float = 0.0
    seed: int = 0
    prefill: str = ""  # The reply is started with this text, where the model allows it.
    stop: tuple[str, ...] = ()
    tools: tuple[Tool, ...] = ()
    # Generate nothing; set `Reply.logprob` for the last message, which is the assistant's.
    score: bool = False
    hints: Hints = Hints()
    room_to_reason: bool = False  # Set by the gateway, for a model that it finds to reason.

    @property
    def digest(self) -> str:
        return digest(structs.replace(self, hints=Hints()))


class Usage(Record, frozen=True):
    input: int = 0  # All prompt tokens, those read from or written to a cache included.
    output: int = 0  # All generated tokens, reasoning included.
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    # The most that there can be of tokens that the service didn't report.
    unknown_input: int = 0
    unknown_output: int = 0

    @property
    def is_known(self) -> bool:
        return not (self.unknown_input or self.unknown_output)

    @property
    def at_most(self) -> tuple[int, int]:
        """The tokens in and out, with those that the service didn't report at their most."""
        return self.input + self.unknown_input, self.output + self.unknown_output

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, structs.astuple(self), structs.astuple(other)))

    @classmethod
    def total(cls, usages: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*map(structs.astuple, usages), strict=True)))


class Reply(Record, frozen=True):
    """What a model gave for a request, and what that cost."""

    text: str  # As the model wrote it, with its prefill and any thinking between markers.
    finish: Finish = "stop"
    usage: Usage = Usage()
    cost: float | None = None  # In US dollars; None where the price or the usage is unknown.
    version: str = ""  # The model's version, as the service reports it.
    reasoning: str = ""
    refusal: str = ""  # The category or text of a refusal.
    tool_calls: tuple[ToolCall, ...] = ()
    logprob: float | None = None
    left_out: tuple[str, ...] = ()  # Settings of the request that the model doesn't take.
    native: Any = None  # JSON that the provider wants back unchanged, such as thinking blocks.
    tier: str = ""  # The service's tier of speed and price, as it reports it.
    seconds: float | None = None  # Of the attempt that gave it, without any wait for its turn.

    @property
    def message(self) -> Message:
        """The reply as a turn of the conversation."""
        return Message("assistant", (self.text,), self.tool_calls, native=self.native)
