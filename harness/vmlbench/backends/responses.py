"""OpenAI's Responses wire format, which a model needs for the highest effort, or to use tools
while it reasons."""

from typing import Any

import msgspec
from msgspec import Struct

from vmlbench.backends.chat_completions import data_url, write_parts
from vmlbench.backends.finish_reasons import read_finish
from vmlbench.backends.usage import read_usage
from vmlbench.chat import Image, Message, Reply, Request, ToolCall


def write_request(request: Request) -> dict[str, Any]:
    return {
        "input": [item for message in request.messages for item in _write_items(message)],
        "tools": [
            {"type": "function", "strict": False, **msgspec.structs.asdict(tool)}
            for tool in request.tools
        ],
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }


def _write_items(message: Message) -> list[dict[str, Any]]:
    if isinstance(message.native, list):
        return message.native
    if message.role == "tool":
        result = {"call_id": message.tool_call_id, "output": message.text}
        return [{"type": "function_call_output", **result}]
    content = write_parts(message.parts, _write_part) if message.images else message.text
    calls = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }
        for call in message.tool_calls
    ]
    return [{"role": message.role, "content": content}, *calls] if content or not calls else calls


def _write_part(part: str | Image) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    return {"type": "input_image", "image_url": data_url(part), "detail": "auto"}


class _Part(Struct):
    text: str | None = None
    refusal: str | None = None


class _Item(Struct):
    type: str
    content: list[_Part] | None = None
    summary: list[_Part] | None = None
    call_id: str = ""
    name: str = ""
    arguments: str = ""


class _Response(Struct):
    output: list[dict[str, Any]]
    model: str | None = None
    status: str | None = None
    usage: Any = None
    incomplete_details: dict[str, Any] | None = None
    service_tier: str | None = None


def read_response(raw: bytes, cap: int) -> Reply:
    response = msgspec.json.decode(raw, type=_Response)
    items = msgspec.convert(response.output, list[_Item])
    parts = [part for item in items if item.type == "message" for part in item.content or ()]
    calls = tuple(
        ToolCall(item.call_id, item.name, item.arguments)
        for item in items
        if item.type == "function_call"
    )
    refusal = "".join(part.refusal or "" for part in parts)
    usage = read_usage(response.usage)
    reason = (response.incomplete_details or {}).get("reason") or response.status
    finish = read_finish(reason, usage, cap)
    return Reply(
        "".join(part.text or "" for part in parts),
        "refusal" if refusal else "tool_calls" if calls and finish == "stop" else finish,
        usage,
        version=response.model or "",
        reasoning="\n".join(part.text or "" for item in items for part in item.summary or ()),
        refusal=refusal or ("content_filter" if finish == "refusal" else ""),
        tool_calls=calls,
        native=response.output if calls else None,
        tier=response.service_tier or "",
    )
