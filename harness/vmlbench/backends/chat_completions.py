"""The Chat Completions wire format, with the fields that compatible servers add."""

import math
from base64 import b64encode
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from vmlbench.backends.base import after_paying_for
from vmlbench.backends.finish_reasons import read_finish
from vmlbench.backends.usage import numbers, read_usage
from vmlbench.chat import Image, Message, Reply, Tool, ToolCall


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
    text: str | None = None
    thinking: "str | list[_Part] | None" = None  # Mistral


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


class _Logprob(Struct):
    logprob: float


class Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    model: str | None = None
    usage: Any = None
    service_tier: str | None = None
    system_fingerprint: str | None = None
    provider: str | None = None  # OpenRouter
    timings: Any = None  # llama.cpp
    prompt_logprobs: list[dict[int, _Logprob] | None] | None = None  # vLLM
    prompt_token_ids: list[int] | None = None  # vLLM

    @property
    def reply(self) -> Reply:
        return self.read(math.inf)

    def read(self, cap: float) -> Reply:
        """Return the reply to a request that had this cap."""
        message, usage = self.choices[0].message, read_usage(self.usage)
        content = _joined(message.content)
        parts = message.content if isinstance(message.content, list) else ()
        thinking = "".join(_joined(part.thinking) for part in parts)
        calls = tuple(
            ToolCall(call.id or f"call_{index}", call.function.name, _text(call.function.arguments))
            for index, call in enumerate(message.tool_calls or ())
        )
        reason = "refusal" if message.refusal else self.choices[0].finish_reason
        with after_paying_for(Reply("", "length", usage, self._cost, tier=self.service_tier or "")):
            finish = read_finish(reason, usage, cap)
        echoed = {
            name: getattr(message, name) for name in ("reasoning_content", "reasoning_details")
        }
        native = {name: value for name, value in echoed.items() if value and calls}
        return Reply(
            content,
            "tool_calls" if calls and finish == "stop" else finish,
            usage,
            self._cost,
            version=" via ".join(filter(None, (self.model, self.provider))),
            reasoning=message.reasoning or message.reasoning_content or thinking,
            refusal=message.refusal or ("content_filter" if finish == "refusal" else ""),
            tool_calls=calls,
            native=native or None,
            tier=self.service_tier or "",
        )

    @property
    def _cost(self) -> float | None:
        """What OpenRouter charged, and with the user's own key, what the provider did."""
        if isinstance(self.usage, dict) and self.usage.get("is_byok"):
            given = numbers(self.usage)
            upstream = given.get("cost_details.upstream_inference_cost")
            return None if upstream is None else upstream + given.get("cost", 0)
        return numbers(self.usage).get("cost") if self.provider else None


read_completion = msgspec.json.Decoder(Completion).decode


def _joined(content: str | list[_Part] | None) -> str:
    if isinstance(content, list):
        return "".join(part.text or "" for part in content if part.type == "text")
    return content or ""


def _text(arguments: str | dict[str, Any]) -> str:
    return arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
