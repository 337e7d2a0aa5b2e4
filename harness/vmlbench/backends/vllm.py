"""vLLM's server, which also scores a given reply."""

import math
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import msgspec
from msgspec import Struct, structs

from vmlbench.backends.base import Backend, BackendKind, CapabilityError, after_paying_for
from vmlbench.backends.chat_completions import write_message
from vmlbench.backends.model import Model
from vmlbench.backends.openai import VLLM_CONTINUES, OpenAIBackend
from vmlbench.backends.remote import Json
from vmlbench.chat import Capability, Reply, Request
from vmlbench.errors import ModelUnavailableError


def create(model: Model) -> Backend:
    if model.url:
        return VllmServerBackend(model)
    return BackendKind("vllm", "vmlbench.backends.vllm_engine:VllmEngineBackend").create(model)


class _Tokenized(Struct):
    tokens: list[int]


class VllmServerBackend(OpenAIBackend):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.owner = "vllm"

    def capabilities(self) -> set[Capability]:
        return {*super().capabilities(), "prompt_logprobs"}

    def write(self, request: Request, settings: Json) -> Json:
        body = super().write(request, settings)
        return body | {"priority": -request.hints.rounds_left} if self.model.priority else body

    async def send(self, request: Request, settings: Json) -> Reply:
        if not request.score:
            return await super().send(request, settings)
        scoring = {"prompt_logprobs": 0, "return_token_ids": True, "temperature": 0}
        completion = await self.chat(self.write(request, settings) | VLLM_CONTINUES | scoring)
        with after_paying_for(completion.reply):
            logprob = answer_logprob(
                await self._opening(request),
                completion.prompt_token_ids,
                completion.prompt_logprobs,
            )
        return structs.replace(completion.reply, text="", finish="stop", logprob=logprob)

    async def _opening(self, request: Request) -> list[int]:
        """Return the tokens that come before the scored reply."""
        body = {"model": self.model.name, "messages": [*map(write_message, request.messages[:-1])]}
        read = msgspec.json.Decoder(_Tokenized).decode
        try:
            return (await self.call(f"{self.root}/tokenize", body, read)).tokens
        except ModelUnavailableError:
            raise CapabilityError("The server has no /tokenize route.", "prompt_logprobs") from None


def answer_logprob(
    opening: Sequence[int],
    prompt: Sequence[int] | None,
    logprobs: Sequence[Mapping[int, Any] | None] | None,
) -> float:
    """Sum the log-probabilities of the prompt's tokens from where it departs from its opening."""
    if prompt and logprobs and len(prompt) == len(logprobs):
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(opening, prompt, strict=False))
        start = len(list(shared))
        scores = [(logprobs[at] or {}).get(prompt[at]) for at in range(start, len(prompt))]
        if all(scores):
            return math.fsum(score.logprob for score in scores if score)
    raise CapabilityError("The server doesn't score every token of a prompt.", "prompt_logprobs")
