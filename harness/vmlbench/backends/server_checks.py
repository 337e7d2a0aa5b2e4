"""Catching the local servers that answer as if all were well after dropping part of a prompt."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import structs

from vmlbench import tokens
from vmlbench.backends.base import CapabilityError, used_capabilities
from vmlbench.backends.chat_completions import Completion
from vmlbench.backends.failures import too_long
from vmlbench.chat import Capability, Message, Request


class ServerChecks:
    """Ollama cuts long prompts and ignores images that a model can't see. `transformers serve`
    ignores images and tools, and llama.cpp tools, where the chat template has no place for them.

    `count` gives the prompt tokens that the server reads in a request; `ask` calls its own routes.
    """

    def __init__(
        self,
        count: Callable[[Request], Awaitable[int]],
        ask: Callable[[str, dict[str, Any] | None], Awaitable[Any]],
        name: str,
    ) -> None:
        self._count, self._ask, self._name = count, ask, name
        self._takes: dict[Capability, bool] = {}
        self._context: int | None = None
        self._lock = asyncio.Lock()

    async def check(self, request: Request, completion: Completion) -> None:
        """Raise a `ServiceError` if the reply is not to the whole request."""
        ollama = completion.system_fingerprint == "fp_ollama"
        transformers = (completion.model or "").startswith(f"{self._name}@")
        if not (ollama or transformers or completion.timings):
            return
        for capability in used_capabilities(request):
            async with self._lock:
                if capability not in self._takes:
                    self._takes[capability] = await self._is_read(capability, request, ollama)
            if not self._takes[capability]:
                raise CapabilityError(
                    f"The server ignores {capability} for this model.", capability
                )
        if ollama:
            await self._check_length(request, completion)

    async def _is_read(self, capability: Capability, request: Request, ollama: bool) -> bool:
        if ollama:  # It refuses tools aloud, and counts a placeholder for an ignored image.
            shown = await self._ask("/api/show", {"model": self._name})
            return capability == "tools" or "vision" in shown.get("capabilities", ["vision"])
        if capability == "tools":
            bare = structs.replace(request, tools=())
        else:
            turns = tuple(structs.replace(turn, parts=(turn.text,)) for turn in request.messages)
            bare = structs.replace(request, messages=turns)
        # Text that an image separated may take a token or two more than when it is joined.
        images = sum(len(turn.images) for turn in request.messages)
        return await self._count(request) > await self._count(bare) + 2 * images

    async def _check_length(self, request: Request, completion: Completion) -> None:
        if self._context is None:
            loaded = (await self._ask("/api/ps", None)).get("models") or ()
            names = (self._name, f"{self._name}:latest")
            sizes = (model.get("context_length", 0) for model in loaded if model["name"] in names)
            self._context = next(sizes, 0)
        usage = completion.reply.usage
        if 0 < self._context < usage.input + usage.output:
            raise too_long(f"Ollama has room for {self._context} tokens")
        # Where the oldest turn was dropped or cut, a longer one adds no tokens.
        near = 2 * tokens.estimate_prompt(request) > self._context
        if near and await self._count(_padded(request)) <= usage.input:
            raise too_long(f"Ollama cut the prompt to {usage.input} tokens")


def _padded(request: Request) -> Request:
    turns: list[Message] = list(request.messages)
    oldest = next(index for index, turn in enumerate(turns) if turn.role != "system")
    turns[oldest] = structs.replace(turns[oldest], parts=(*turns[oldest].parts, " a b c d"))
    return structs.replace(request, messages=tuple(turns))
