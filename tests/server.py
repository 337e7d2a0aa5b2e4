"""A deterministic LLM server on loopback that speaks OpenAI's, Anthropic's and vLLM's formats.

    with LlmServer(respond=lambda body: "Hello") as server:
        spec = f"openai:any@{server.url}"

`respond` gets each request in the shape of Chat Completions, whatever format it came in. It returns
the text, or a dict with any of `text`, `finish` (as Chat Completions names it), `reasoning`,
`refusal`, `tool_calls` (dicts of `name` and `arguments`), `usage` (input and output tokens),
`model`, `fields` (to replace in the response's body) and `then` (a fault that is sent in its place,
once it is billed); or a `Fault`.

As a program, `python -m tests.server --latency 1` prints its URL and serves until it is stopped.
"""

import argparse
import asyncio
import contextlib
import json
import random
import re
import socket
import threading
import zlib
from dataclasses import dataclass, field

from aiohttp import web


@dataclass(frozen=True)
class Fault:
    """An answer other than a reply."""

    status: int = 500
    body: object = field(default_factory=lambda: {"error": {"message": "Something broke."}})
    headers: dict = field(default_factory=dict)
    how: str = "answer"  # Or "drop", "cut" (drop in mid-body), "stall", "trickle".


FAULTS = {
    "429": Fault(429, {"error": {"message": "Slow down."}}, {"retry-after-ms": "5"}),
    "500": Fault(500),
    "503": Fault(503),
    "504": Fault(504, "<html>Gateway Time-out</html>"),
    "529": Fault(529, {"type": "error", "error": {"type": "overloaded_error", "message": "Full."}}),
    "drop": Fault(how="drop"),
    "cut": Fault(how="cut"),
    "stall": Fault(how="stall"),
    "trickle": Fault(how="trickle"),
    "empty": Fault(200, {}),
    "html": Fault(200, "<html>Bad gateway</html>"),
    "broken": Fault(200, '{"choices": [{"message": {"content": "4'),
}


def flaky(share=0.2, kinds=tuple(FAULTS), seed=0):
    """Return a `faults` function that fails this share of the requests."""
    generator = random.Random(seed)
    return lambda body: generator.choice(kinds) if generator.random() < share else None


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def tokenize(text):
    """Return a token for each word or mark, with the space before it."""
    return re.findall(r" ?\w+| ?[^\w\s]|\s", text)


def play(body):
    from tests.player import play

    return play(body)


class LlmServer:
    """
    latency: seconds for a reply, or a function of the body.
    slots: how many replies it works on at a time. Others wait, or get `overflow` if that is set.
    faults: a function of the body that returns None, a `Fault` or a name in `FAULTS`; or a list of
        those for the first requests.
    logprob: a function of (text before, token), for `prompt_logprobs`.
    owner: the `owned_by` of /v1/models, by which clients recognise a server.
    """

    def __init__(
        self,
        respond=play,
        latency=0.0,
        slots=None,
        faults=None,
        *,
        overflow=None,
        logprob=lambda before, token: -1 - zlib.crc32((before + token).encode()) % 100 / 100,
        owner="tests",
        record=True,
        port=0,
    ):
        self.respond, self.latency, self.slots, self.overflow = respond, latency, slots, overflow
        self.faults, self.logprob, self.owner, self.record = faults, logprob, owner, record
        self.requests = []  # The bodies, as received.
        self.headers = []  # Of each of those requests.
        self.answered = 0  # Replies made, which a real service would bill.
        self.tokens_in = self.tokens_out = 0  # Of those replies, whether or not they arrived.
        self.in_flight = self.peak = 0
        self.pages = {}  # What to answer to a GET of other paths.
        self._port = port
        self._vocabulary = {}

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", self._port), backlog=4096)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        ready = threading.Event()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(listener, ready)), daemon=True
        )
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()

    def bill(self, input, output):
        """Return the dollars that it has charged, at these prices per million tokens."""
        return (input * self.tokens_in + output * self.tokens_out) / 1e6

    @property
    def connections(self):
        return len(self._runner.server.connections)

    async def _serve(self, listener, ready):
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        self._slots = asyncio.Semaphore(self.slots) if self.slots else contextlib.nullcontext()
        app = web.Application(client_max_size=2**28)
        app.router.add_post("/v1/{api:chat/completions|messages|responses}", self._complete)
        app.router.add_post("/tokenize", self._tokenize)
        app.router.add_get("/{path:.*}", self._page)
        self._runner = runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True
        )
        await runner.setup()
        await web.SockSite(runner, listener, backlog=4096).start()
        ready.set()
        await self._done.wait()
        await runner.cleanup()

    async def _page(self, request):
        models = {"object": "list", "data": [{"id": "any", "owned_by": self.owner}]}
        page = {"/v1/models": models, **self.pages}.get(request.path)
        return web.json_response(page or {}, status=200 if page else 404)

    async def _complete(self, request):
        raw = json.loads(await request.read())
        if self.record:
            self.requests.append(raw)
            self.headers.append(request.headers.copy())
        read, write = {
            "chat/completions": (dict, self._write_chat),
            "messages": (read_messages, write_messages),
            "responses": (read_responses, write_responses),
        }[request.match_info["api"]]
        body = read(raw)
        if fault := self._fault(body):
            return await self._fail(request, fault)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            async with self._slots:
                if delay := self.latency(body) if callable(self.latency) else self.latency:
                    await asyncio.sleep(delay)
        finally:
            self.in_flight -= 1
        reply = "." if body.get("prompt_logprobs") is not None else self.respond(body)
        if isinstance(reply, Fault):
            return await self._fail(request, reply)
        self.answered += 1
        reply = complete_reply(body, reply)
        self.tokens_in += reply["usage"][0]
        self.tokens_out += reply["usage"][1]
        if reply.get("then"):
            return await self._fail(request, reply["then"])
        return web.json_response(write(raw, reply) | reply.get("fields", {}))

    def _fault(self, body):
        if self.overflow and self.in_flight >= self.slots:
            return self.overflow
        if isinstance(self.faults, list):
            return self.faults.pop(0) if self.faults else None
        return self.faults and self.faults(body)

    async def _fail(self, request, fault):
        fault = FAULTS[fault] if isinstance(fault, str) else fault
        if fault.how == "answer":
            answer = web.Response if isinstance(fault.body, str) else web.json_response
            content = {"text" if isinstance(fault.body, str) else "data": fault.body}
            return answer(**content, status=fault.status, headers=fault.headers)
        response = web.StreamResponse(headers={"content-type": "application/json"})
        if fault.how in ("cut", "trickle"):
            await response.prepare(request)
            await response.write(b" ")
        while fault.how in ("stall", "trickle"):
            await asyncio.sleep(0.02)
            if fault.how == "trickle":
                await response.write(b" ")
        request.transport.abort()
        return response

    def _prompt(self, body):
        """Return the tokens of the conversation under a small chat template."""
        turns = [f"<{turn['role']}>\n{text_of(turn)}" for turn in body["messages"]]
        end = "" if body.get("continue_final_message") else "<end>\n"
        start = "<assistant>\n" if body.get("add_generation_prompt", True) else ""
        tokens = tokenize("<end>\n".join(turns) + end + start)
        return tokens, [self._vocabulary.setdefault(t, len(self._vocabulary)) for t in tokens]

    async def _tokenize(self, request):
        _, ids = self._prompt(await request.json())
        return web.json_response({"count": len(ids), "max_model_len": 32768, "tokens": ids})

    def _write_chat(self, body, reply):
        message = {"role": "assistant", "content": reply["text"] or None}
        message |= {name: reply[name] for name in ("reasoning", "refusal") if reply.get(name)}
        if reply["tool_calls"]:
            message["tool_calls"] = [
                {"id": f"call_{index}", "type": "function", "function": call}
                for index, call in enumerate(reply["tool_calls"])
            ]
        prompt, output = reply["usage"]
        completion = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": reply["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reply["finish"]}],
            "usage": {
                "prompt_tokens": prompt,
                "completion_tokens": output,
                "total_tokens": prompt + output,
            },
        }
        if body.get("prompt_logprobs") is not None:
            tokens, ids = self._prompt(body)
            completion["prompt_token_ids"] = ids if body.get("return_token_ids") else None
            completion["prompt_logprobs"] = [None] + [
                {
                    str(ids[at]): {
                        "logprob": self.logprob("".join(tokens[:at]), tokens[at]),
                        "rank": 1,
                        "decoded_token": tokens[at],
                    }
                }
                for at in range(1, len(tokens))
            ]
        return completion


def complete_reply(body, reply):
    """Fill in what `respond` left out, and obey the request's stop sequences and token cap."""
    reply = {"text": reply} if isinstance(reply, str) else dict(reply)
    text = reply.get("text") or ""
    if body["messages"][-1]["role"] == "assistant":
        text = text.removeprefix(text_of(body["messages"][-1]))
    for stop in body.get("stop") or ():
        text = text.partition(stop)[0]
    cap = body.get("max_completion_tokens") or body.get("max_tokens")
    if cap and len(text) > 4 * cap:
        text, reply["finish"] = text[: 4 * cap], "length"
    calls = reply.setdefault("tool_calls", [])
    reply.setdefault("finish", "tool_calls" if calls else "stop")
    reply.setdefault("model", body["model"])
    prompt = sum(len(text_of(message)) for message in body["messages"])
    lists = [turn["content"] for turn in body["messages"] if isinstance(turn["content"], list)]
    images = sum("image_url" in part for parts in lists for part in parts)
    reply.setdefault("usage", (prompt // 4 + 1 + 85 * images, max(1, len(text) // 4)))
    return reply | {"text": text}


def function_call(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def read_messages(raw):
    """Translate a request to Anthropic's Messages."""
    messages = []
    if raw.get("system"):
        messages.append({"role": "system", "content": text_of({"content": raw["system"]})})
    for turn in raw["messages"]:
        content = turn["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        parts, calls = [], []
        for block in blocks:
            if block["type"] == "text":
                parts.append({"type": "text", "text": block["text"]})
            elif block["type"] == "image":
                url = f"data:image/png;base64,{block['source']['data']}"
                parts.append({"type": "image_url", "image_url": {"url": url}})
            elif block["type"] == "tool_use":
                calls.append(function_call(block["id"], block["name"], json.dumps(block["input"])))
            elif block["type"] == "tool_result":
                result = {"tool_call_id": block["tool_use_id"], "content": text_of(block)}
                messages.append({"role": "tool", **result})
        if parts or calls:
            message = {"role": turn["role"], "content": parts}
            if all(part["type"] == "text" for part in parts):
                message["content"] = text_of(message)
            messages.append(message | ({"tool_calls": calls} if calls else {}))
    body = raw | {"messages": messages, "stop": raw.get("stop_sequences")}
    if "tools" in raw:
        body["tools"] = [
            {"type": "function", "function": tool | {"parameters": tool["input_schema"]}}
            for tool in raw["tools"]
        ]
    return body


def write_messages(raw, reply):
    content = []
    if reply.get("reasoning"):
        content.append({"type": "thinking", "thinking": reply["reasoning"], "signature": "signed"})
    if reply["text"]:
        content.append({"type": "text", "text": reply["text"]})
    content += [
        {
            "type": "tool_use",
            "id": f"toolu_{i}",
            "name": c["name"],
            "input": json.loads(c["arguments"]),
        }
        for i, c in enumerate(reply["tool_calls"])
    ]
    reasons = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens"}
    refused = reply.get("refusal") or reply["finish"] == "content_filter"
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": reply["model"],
        "content": content,
        "stop_reason": "refusal" if refused else reasons.get(reply["finish"], reply["finish"]),
        "stop_details": {"type": "refusal", "category": reply.get("refusal")} if refused else None,
        "usage": dict(zip(("input_tokens", "output_tokens"), reply["usage"], strict=True)),
    }


def read_responses(raw):
    """Translate a request to OpenAI's Responses."""
    messages = []
    for item in raw["input"]:
        if item.get("type") == "function_call":
            call = function_call(item["call_id"], item["name"], item["arguments"])
            messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        elif item.get("type") == "function_call_output":
            result = {"tool_call_id": item["call_id"], "content": item["output"]}
            messages.append({"role": "tool", **result})
        elif "role" in item:
            messages.append({"role": item["role"], "content": text_of(item)})
    tools = [{"type": "function", "function": tool} for tool in raw.get("tools", ())]
    return raw | {"messages": messages, "tools": tools, "max_tokens": raw["max_output_tokens"]}


def write_responses(raw, reply):
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}]
    if reply["text"]:
        text = {"type": "output_text", "text": reply["text"], "annotations": []}
        message = {"id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
        output.append({"type": "message", **message})
    output += [
        {"type": "function_call", "call_id": f"call_{index}", **call}
        for index, call in enumerate(reply["tool_calls"])
    ]
    cut = reply["finish"] == "length"
    return {
        "id": "resp_1",
        "object": "response",
        "model": reply["model"],
        "status": "incomplete" if cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "output": output,
        "usage": dict(zip(("input_tokens", "output_tokens"), reply["usage"], strict=True)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve the tests' stand-in model.")
    parser.add_argument("--latency", type=float, default=0.0)
    parser.add_argument("--slots", type=int)
    parser.add_argument("--port", type=int, default=0)
    with LlmServer(**vars(parser.parse_args()), record=False) as server:
        print(server.url, flush=True)
        threading.Event().wait()
