"""OpenAI's Responses wire format, which a model needs to use tools while it reasons."""

from typing import Any

import msgspec
from msgspec import Struct

from vmlbench.backends.chat_completions import TokenDetails, data_url, read_finish, write_parts
from vmlbench.chat import Finish, Image, Message, Reply, Request, ToolCall, Usage

_FINISH: dict[str | None, Finish] = {
    "completed": "stop",
    "max_output_tokens": "length",
    "content_filter": "refusal",
}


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
    text: str = ""
    refusal: str = ""


class _Item(Struct):
    type: str
    content: list[_Part] | None = None
    summary: list[_Part] = []
    call_id: str = ""
    name: str = ""
    arguments: str = ""


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_details: TokenDetails | None = None
    output_tokens_details: TokenDetails | None = None


class _Response(Struct):
    model: str
    status: str
    output: list[dict[str, Any]]
    usage: _Usage | None = None
    incomplete_details: dict[str, Any] | None = None


def read_response(raw: bytes) -> Reply:
    response = msgspec.json.decode(raw, type=_Response)
    items = msgspec.convert(response.output, list[_Item])
    parts = [part for item in items if item.type == "message" for part in item.content or ()]
    calls = tuple(
        ToolCall(item.call_id, item.name, item.arguments)
        for item in items
        if item.type == "function_call"
    )
    refusal = "".join(part.refusal for part in parts)
    finish = read_finish(
        (response.incomplete_details or {}).get("reason", response.status), _FINISH
    )
    usage = response.usage or _Usage()
    prompt = usage.input_tokens_details or TokenDetails()
    return Reply(
        "".join(part.text for part in parts),
        "refusal" if refusal else "tool_calls" if calls and finish == "stop" else finish,
        Usage(
            usage.input_tokens,
            usage.output_tokens,
            prompt.cached_tokens or 0,
            prompt.cache_write_tokens or 0,
            (usage.output_tokens_details or TokenDetails()).reasoning_tokens or 0,
        ),
        version=response.model,
        reasoning="\n".join(part.text for item in items for part in item.summary),
        refusal=refusal or ("content_filter" if finish == "refusal" else ""),
        tool_calls=calls,
        native=response.output if calls else None,
    )
