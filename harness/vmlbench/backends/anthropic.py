"""Anthropic's Messages."""

import re
from base64 import b64encode
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct, structs

from vmlbench.backends.caching import cached_prefix
from vmlbench.backends.chat_completions import write_parts
from vmlbench.backends.connection import Json, Sdk
from vmlbench.backends.finish_reasons import read_finish
from vmlbench.backends.model import Model
from vmlbench.backends.remote import RemoteBackend
from vmlbench.backends.usage import read_usage
from vmlbench.chat import Image, Message, Reply, Request, ToolCall

# From the fifth generation, models may think unasked, and take no temperature or prefill.
_THINKS = re.compile(r"claude-[a-z]+-([5-9]|\d\d)\b")
_BELOW_LOW = ("none", "minimal")  # Efforts that Claude doesn't have.


class AnthropicBackend(RemoteBackend):
    sdk = Sdk("anthropic", "AsyncAnthropic", "https://api.anthropic.com", "X-Api-Key")

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.bills_cache = True
        thinks_unasked, thinking = bool(_THINKS.match(model.name)), model.options.get("thinking")
        asked = thinking.get("type") if isinstance(thinking, dict) else None
        self.reasons = asked != "disabled" if asked else thinks_unasked
        self.refused = {"seed"}
        if self.reasons or thinks_unasked:
            self.refused |= {"temperature", "prefill"}
        if not (self.hosted and model.name.startswith("claude-")):
            self.refused.add("prefill")  # Other servers may begin anew, with no sign of it.

    @property
    def base_url(self) -> str:
        return self.root

    def settings(self, request: Request) -> Json:
        settings = super().settings(request)
        if settings.get("effort") in _BELOW_LOW:
            del settings["effort"]
            if self.reasons:  # With no effort it would think the most.
                settings["effort"] = "low"
        if cached_prefix(request):
            settings["cache"] = True
        return settings

    async def send(self, request: Request, settings: Json) -> Reply:
        body = self.write(request, settings)
        reply = await self.call("/v1/messages", body, partial(_read, cap=body["max_tokens"]))
        thinks = self.reasons or reply.reasoning
        if self.model.effort == "minimal" or (self.model.effort == "none" and thinks):
            reply = structs.replace(reply, left_out=("effort",))
        started = settings.get("prefill", "").rstrip()
        if not started:
            return reply
        text = reply.text.removeprefix(started)  # A server at ANTHROPIC_BASE_URL may repeat it.
        # A prefill can't end in white space, so the model writes that again.
        return structs.replace(reply, text=text.removeprefix(request.prefill[len(started) :]))

    def write(self, request: Request, settings: Json) -> Json:
        system: list[Json] = []
        turns: list[Json] = []
        cached = request.hints.shared_parts if "cache" in settings else 0
        for index, message in enumerate(request.messages):
            blocks = _write_blocks(message, cached if index == 0 else 0)
            role = "assistant" if message.role == "assistant" else "user"
            if message.role == "system":
                system += blocks
            elif turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            elif blocks:  # The service takes no empty turn, such as a reply that was cut off.
                turns.append({"role": role, "content": blocks})
        if started := settings.get("prefill", "").rstrip():
            turns.append({"role": "assistant", "content": started})
        body: Json = {
            "model": self.model.name,
            "max_tokens": self.most_output(request),
            "messages": turns,
        }
        optional = {
            "system": system,
            # It refuses stops that are only white space. The text is cut at those afterwards.
            "stop_sequences": [stop for stop in settings.get("stop", ()) if stop.strip()],
            "output_config": {"effort": settings["effort"]} if "effort" in settings else None,
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.parameters,
                }
                for tool in request.tools
            ],
        }
        if "temperature" in settings:
            body["temperature"] = settings["temperature"]
        return body | {name: value for name, value in optional.items() if value}


def _write_blocks(message: Message, cached: int) -> list[Json]:
    if isinstance(message.native, list):
        return list(message.native)
    if message.role == "tool":
        return [
            {"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.text}
        ]
    mark = {"cache_control": {"type": "ephemeral"}}
    blocks = write_parts(message.parts, _write_part, cached, mark)
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": _arguments(call)}
        for call in message.tool_calls
    ]
    return [block for block in blocks if block.get("text", "image").strip()] + calls


def _write_part(part: str | Image) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    data = b64encode(part.png).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def _arguments(call: ToolCall) -> Json:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(call.arguments, type=Json)
    return {}


class _Block(Struct):
    type: str
    text: str | None = None
    thinking: str | None = None
    id: str = ""
    name: str = ""
    input: Any = None


class _StopDetails(Struct):
    category: str | None = None


class _Message(Struct):
    content: list[Json]
    model: str | None = None
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None
    usage: Any = None


def _read(raw: bytes, cap: int) -> Reply:
    message = msgspec.json.decode(raw, type=_Message)
    blocks = msgspec.convert(message.content, list[_Block])
    usage = read_usage(message.usage)
    finish = read_finish(message.stop_reason, usage, cap)
    speed = message.usage.get("speed") if isinstance(message.usage, dict) else None
    category = (message.stop_details or _StopDetails()).category or "unspecified"
    calls = tuple(
        ToolCall(block.id, block.name, msgspec.json.encode(block.input).decode())
        for block in blocks
        if block.type == "tool_use"
    )
    thought = any(block.type.endswith("thinking") for block in blocks)
    return Reply(
        "".join(block.text or "" for block in blocks if block.type == "text"),
        finish,
        usage,
        version=message.model or "",
        reasoning="".join(block.thinking or "" for block in blocks),
        refusal=category if finish == "refusal" else "",
        tool_calls=calls,
        native=message.content if thought and finish in ("stop", "tool_calls") else None,
        tier=str(speed or ""),
    )
