"""The Chat Completions wire format, with the fields that compatible servers add."""

from base64 import b64encode
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from vmlbench.backends.base import AnswerLostError
from vmlbench.chat import Finish, Image, Message, Reply, Tool, ToolCall, Usage
from vmlbench.errors import ServiceError

_FINISH: dict[str | None, Finish] = {
    "stop": "stop",
    "eos": "stop",
    "tool_calls": "tool_calls",
    "length": "length",
    "model_length": "length",
    "content_filter": "refusal",
}


def data_url(image: Image) -> str:
    return f"data:image/png;base64,{b64encode(image.png).decode()}"


def write_part(part: str | Image) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image_url", "image_url": {"url": data_url(part)}}


def write_parts(
    parts: tuple[str | Image, ...],
    write: Callable[[str | Image], dict[str, Any]],
    cached: int = 0,
    mark: dict[str, Any] | None = None,
) -> list[dict[str, Any]]:
    """Return a block for each image and run of text. The first `cached` parts end with `mark`."""
    halves = []
    for half in (parts[:cached], parts[cached:]):
        merged: list[str | Image] = []
        for part in filter(None, half):
            if merged and isinstance(part, str) and isinstance(merged[-1], str):
                merged[-1] += part
            else:
                merged.append(part)
        halves.append([write(part) for part in merged])
    if halves[0] and mark:
        halves[0][-1] |= mark
    return halves[0] + halves[1]


def write_message(message: Message, cached: int = 0) -> dict[str, Any]:
    content: object = message.text
    if cached or message.images:
        mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
        content = write_parts(message.parts, write_part, cached, mark)
    turn: dict[str, Any] = {"role": message.role, "content": content}
    if message.tool_call_id:
        turn["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        turn["tool_calls"] = [
            {"id": call.id, "type": "function", "function": _Function(call.name, call.arguments)}
            for call in message.tool_calls
        ]
    return turn | message.native if isinstance(message.native, dict) else turn


def write_tool(tool: Tool) -> dict[str, Any]:
    return {"type": "function", "function": tool}


class _Function(Struct):
    name: str
    arguments: str | dict[str, Any] = "{}"


class _Call(Struct):
    function: _Function
    id: str | None = None


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    reasoning: str | None = None  # vLLM, Ollama, OpenRouter
    reasoning_content: str | None = None  # DeepSeek, llama.cpp
    reasoning_details: Any = None  # OpenRouter


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class TokenDetails(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prompt_tokens_details: TokenDetails | None = None
    completion_tokens_details: TokenDetails | None = None
    prompt_cache_hit_tokens: int | None = None  # DeepSeek
    cost: float | None = None  # OpenRouter


class _Logprob(Struct):
    logprob: float


class Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    model: str | None = None
    usage: _Usage | None = None
    system_fingerprint: str | None = None
    provider: str | None = None  # OpenRouter
    timings: Any = None  # llama.cpp
    prompt_logprobs: list[dict[int, _Logprob] | None] | None = None  # vLLM
    prompt_token_ids: list[int] | None = None  # vLLM

    @property
    def reply(self) -> Reply:
        message = self.choices[0].message
        content = message.content or ""
        if not isinstance(content, str):
            content = "".join(part.text for part in content if part.type == "text")
        calls = tuple(
            ToolCall(call.id or f"call_{index}", call.function.name, _text(call.function.arguments))
            for index, call in enumerate(message.tool_calls or ())
        )
        finish = (
            "refusal" if message.refusal else read_finish(self.choices[0].finish_reason, _FINISH)
        )
        echoed = {
            name: getattr(message, name) for name in ("reasoning_content", "reasoning_details")
        }
        native = {name: value for name, value in echoed.items() if value and calls}
        return Reply(
            content,
            "tool_calls" if calls and finish == "stop" else finish,
            self._usage,
            self.usage.cost if self.usage and self.provider else None,
            version=" via ".join(filter(None, (self.model, self.provider))),
            reasoning=message.reasoning or message.reasoning_content or "",
            refusal=message.refusal or ("content_filter" if finish == "refusal" else ""),
            tool_calls=calls,
            native=native or None,
        )

    @property
    def _usage(self) -> Usage:
        usage = self.usage or _Usage()
        prompt = usage.prompt_tokens_details or TokenDetails()
        return Usage(
            usage.prompt_tokens,
            usage.completion_tokens,
            prompt.cached_tokens or usage.prompt_cache_hit_tokens or 0,
            prompt.cache_write_tokens or 0,
            (usage.completion_tokens_details or TokenDetails()).reasoning_tokens or 0,
        )


read_completion = msgspec.json.Decoder(Completion).decode


def read_finish(reason: str | None, known: dict[str | None, Finish]) -> Finish:
    """Translate a finish reason. One that is not known to be a success is a failure."""
    if reason in known:
        return known[reason]
    passing = reason in (None, "abort", "aborted", "error", "insufficient_system_resource")
    raise (AnswerLostError if passing else ServiceError)(f"The reply ended with {reason!r}.")


def _text(arguments: str | dict[str, Any]) -> str:
    return arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
