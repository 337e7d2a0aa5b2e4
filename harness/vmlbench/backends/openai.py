"""OpenAI, and the services and servers that speak its Chat Completions."""

import asyncio
import re
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec import structs

from vmlbench import tokens
from vmlbench.backends import responses
from vmlbench.backends.base import after_paying_for
from vmlbench.backends.caching import SHORTEST_PREFIX, cached_prefix
from vmlbench.backends.chat_completions import (
    Completion,
    read_completion,
    write_message,
    write_tool,
)
from vmlbench.backends.connection import Json, Sdk
from vmlbench.backends.failures import RejectedError
from vmlbench.backends.model import Model
from vmlbench.backends.remote import RemoteBackend
from vmlbench.backends.server_checks import ServerChecks
from vmlbench.chat import Capability, Reply, Request
from vmlbench.errors import ContextError, ServiceError, TransientError

# What is known of OpenAI's models saves refused calls and sharpens estimates. The rest is learned.
_CAN_REASON = re.compile(r"o\d|gpt-([5-9]|\d\d)(?!.*chat|.*turbo)")
_ALWAYS_REASONS = re.compile(r"o\d|gpt-5(-(?!chat)|$)|gpt-6-astra|gpt-6\.1-sol")
_CACHES_ON_REQUEST = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_TEXT_ONLY = re.compile(r"gpt-3\.5|gpt-4(-\d{4}|$)|o[13]-mini")
_WANTS_NEW_CAP = re.compile(r"Use .max_completion_tokens. instead")
_SERVICES = {"api.deepseek.com": "deepseek", "openrouter.ai": "openrouter"}
# They continue a reply that is started for them, and lower a cap to what the context leaves.
_LOCAL_SERVERS = ("vllm", "llamacpp")

VLLM_CONTINUES = {"continue_final_message": True, "add_generation_prompt": False}


class OpenAIBackend(RemoteBackend):
    sdk = Sdk("openai", "AsyncOpenAI", "https://api.openai.com/v1", "Authorization", "Bearer ")

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.service = model.service or _SERVICES.get(urlsplit(self.url).hostname or "")
        self.owner: str | None = None if model.url and not self.service else ""
        self._asking_owner = asyncio.Lock()
        self._checks = ServerChecks(self._count, self._ask, model.name)
        self._gpt_reasoner = bool(_CAN_REASON.match(model.name)) and not self.service
        self.reasons = model.effort not in (None, "none")
        self.bills_cache = self.hosted or self.service == "deepseek"
        if _ALWAYS_REASONS.match(model.name) and not self.reasons:
            self.refused.add("effort")
            self.reasons = True
        if self.reasons and (self._gpt_reasoner or self.service == "deepseek"):
            self.refused.add("temperature")
        if model.name.startswith("gpt-6-luna"):
            self.refused.add("stop")
        if self.reasons:
            self.refused.add(
                "prefill"
            )  # A started reply would skip the thinking that is asked for.
        if self.service == "deepseek":
            self.refused.add("seed")

    def capabilities(self) -> set[Capability]:
        text_only = self.hosted and _TEXT_ONLY.match(self.model.name)
        return {"text", "tools"} if text_only else super().capabilities()

    def settings(self, request: Request) -> Json:
        settings = super().settings(request)
        if not (self.hosted or self._gpt_reasoner):
            settings["max_tokens"] = True  # The cap's old name is the one that all servers read.
        if self._gpt_reasoner:
            settings.setdefault("effort", "none")  # Only then does it take a temperature.
        if (
            self.hosted
            and _CACHES_ON_REQUEST.match(self.model.name)
            and tokens.most_prompt(request) >= SHORTEST_PREFIX
        ):
            settings["cache"] = True  # Else it bills a write for each long prompt, shared or not.
        return settings

    async def complete(self, request: Request) -> Reply:
        if request.prefill and await self._find_owner() not in _LOCAL_SERVERS:
            self.refused.add("prefill")
        return await super().complete(request)

    async def granted(self, cap: int, cut_off: Reply) -> int:
        output = cut_off.usage.output
        lowered = 0 < output < cap and await self._find_owner() in _LOCAL_SERVERS
        return output if lowered else cap

    def _needs_responses(self, request: Request, settings: Json) -> bool:
        """Chat Completions takes neither the highest effort, nor tools with reasoning."""
        beyond_chat = settings.get("effort") == "max" or bool(request.tools and self.reasons)
        return self._gpt_reasoner and beyond_chat

    async def _find_owner(self) -> str:
        """Ask the server what it is."""
        async with self._asking_owner:
            if self.owner is None:
                try:
                    page = await self.call("/models", None, bytes)
                except ServiceError as error:
                    if isinstance(error, TransientError) and "HTTP 501" not in str(error):
                        raise
                    page = b""
                found = re.search(rb'"owned_by":\s*"(\w+)"', page)
                self.owner = found[1].decode() if found else ""
        return self.owner

    async def send(self, request: Request, settings: Json) -> Reply:
        if self._needs_responses(request, settings):
            return await self._respond(request, settings)
        body, cap = self.write(request, settings), self.most_output(request)
        try:
            completion = await self.chat(body)
        except ContextError:
            if self.model.max_tokens or cap <= request.max_tokens:
                raise
            # The context leaves less room for reasoning than the cap.
            del body[_cap_field(settings)]
            completion = await self.chat(body)
        reply = completion.read(cap)
        with after_paying_for(reply):
            await self._checks.check(request, completion)
        if "prefill" not in settings:
            return reply
        if reply.finish == "stop" and not reply.text:
            # A reasoning parser that meets no end of a thought files all the text as thinking.
            return structs.replace(reply, text=reply.reasoning, reasoning="")
        if self.owner == "llamacpp":  # Recent versions repeat it.
            return structs.replace(reply, text=reply.text.removeprefix(request.prefill))
        return reply

    async def chat(self, body: Json) -> Completion:
        return await self.call("/chat/completions", body, read_completion)

    async def _count(self, request: Request) -> int:
        body = self.write(request, {"max_tokens": True}) | {"max_tokens": 1}
        return (await self.chat(body)).reply.usage.input

    async def _ask(self, route: str, body: Json | None) -> Any:
        return await self.call(self.root + route, body, msgspec.json.decode)

    def write(self, request: Request, settings: Json) -> Json:
        first, *others = request.messages
        cached = len(cached_prefix(request)) if "cache" in settings else 0
        messages = [write_message(first, cached), *map(write_message, others)]
        body: Json = {"model": self.model.name, "messages": messages}
        body[_cap_field(settings)] = self.most_output(request)
        body |= {
            name: settings[name] for name in ("temperature", "seed", "stop") if name in settings
        }
        if request.tools:
            body["tools"] = [write_tool(tool) for tool in request.tools]
        if "prefill" in settings:
            messages.append({"role": "assistant", "content": request.prefill})
            body |= VLLM_CONTINUES if self.owner == "vllm" else {}
        if "cache" in settings:
            body["prompt_cache_options"] = {"mode": "explicit"}
        if "effort" in settings:
            body["reasoning_effort"] = settings["effort"]
        if self.service == "deepseek" and self.model.effort in (None, "none"):
            body.pop("reasoning_effort", None)
            body["thinking"] = {"type": "disabled"}  # While it thinks, it ignores the temperature.
        if self.service == "openrouter":  # One provider, which honours every setting.
            body["provider"] = {
                "sort": "price",
                "allow_fallbacks": False,
                "require_parameters": True,
            }
        return body

    async def _respond(self, request: Request, settings: Json) -> Reply:
        cap = self.most_output(request)
        body: Json = {"model": self.model.name, "max_output_tokens": cap}
        if "effort" in settings:
            body["reasoning"] = {"effort": settings["effort"]}
        if "temperature" in settings:
            body["temperature"] = settings["temperature"]
        body |= responses.write_request(request)
        reply = await self.call("/responses", body, partial(responses.read_response, cap=cap))
        return structs.replace(reply, left_out=tuple(settings.keys() & {"seed", "stop"}))

    def learn(self, request: Request, sent: Json, error: RejectedError) -> None:
        vague = sent.keys() & {"seed", "stop", "temperature"}
        if "max_tokens" in sent and _WANTS_NEW_CAP.search(error.words):
            self.refused.add("max_tokens")
        elif vague and "handle the requested parameters" in error.words:  # OpenRouter names none.
            self.refused.add(min(vague))
        else:
            super().learn(request, sent, error)
        if self._gpt_reasoner and "effort" in self.refused:
            self.reasons = True


def _cap_field(settings: Json) -> str:
    return "max_tokens" if "max_tokens" in settings else "max_completion_tokens"
