"""Anthropic's Messages."""

import re
from base64 import b64encode
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct, structs

from vmlbench.backends.caching import cached_prefix
from vmlbench.backends.chat_completions import read_finish, write_parts
from vmlbench.backends.model import Model
from vmlbench.backends.remote import Json, RemoteBackend
from vmlbench.chat import Finish, Image, Message, Reply, Request, ToolCall, Usage

# From the fifth generation, models may think unasked, and take no temperature or prefill.
_THINKS = re.compile(r"claude-[a-z]+-([5-9]|\d\d)\b")
_FINISH: dict[str | None, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class AnthropicBackend(RemoteBackend):
    sdk_name = "anthropic"
    home = "https://api.anthropic.com"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.bills_cache = True
        self.reasons = bool(_THINKS.match(model.name)) or "thinking" in model.options
        self.refused = {"seed", "temperature", "prefill"} if self.reasons else {"seed"}

    def key_header(self, key: str) -> tuple[str, str]:
        return "X-Api-Key", key

    def connect(self, sdk: Any, **common: Any) -> Any:
        return sdk.AsyncAnthropic(base_url=self.root, **common)

    def settings(self, request: Request) -> Json:
        return super().settings(request) | ({"cache": True} if cached_prefix(request) else {})

    async def send(self, request: Request, settings: Json) -> Reply:
        body = self.write(request, settings)
        reply = await self.call("/v1/messages", body, _read)
        # A prefill can't end in white space, so the model writes that again.
        space = request.prefill[len(request.prefill.rstrip()) :] if "prefill" in settings else ""
        return structs.replace(reply, text=reply.text.removeprefix(space))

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
        body = {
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
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


class _OutputDetails(Struct):
    thinking_tokens: int | None = None


class _Usage(Struct):
    input_tokens: int = 0  # Without the cached ones.
    output_tokens: int = 0
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    output_tokens_details: _OutputDetails | None = None


class _StopDetails(Struct):
    category: str | None = None


class _Message(Struct):
    content: list[Json]
    model: str = ""
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None
    usage: _Usage = msgspec.field(default_factory=_Usage)


def _read(raw: bytes) -> Reply:
    message = msgspec.json.decode(raw, type=_Message)
    blocks = msgspec.convert(message.content, list[_Block])
    finish = read_finish(message.stop_reason, _FINISH)
    usage = message.usage
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    thinking = (usage.output_tokens_details or _OutputDetails()).thinking_tokens or 0
    category = (message.stop_details or _StopDetails()).category or "unspecified"
    calls = tuple(
        ToolCall(block.id, block.name, msgspec.json.encode(block.input).decode())
        for block in blocks
        if block.type == "tool_use"
    )
    thought = any(block.type.endswith("thinking") for block in blocks)
    return Reply(
        "".join(block.text for block in blocks if block.type == "text"),
        finish,
        Usage(usage.input_tokens + read + written, usage.output_tokens, read, written, thinking),
        version=message.model,
        reasoning="".join(block.thinking for block in blocks),
        refusal=category if finish == "refusal" else "",
        tool_calls=calls,
        native=message.content if thought and finish in ("stop", "tool_calls") else None,
    )
