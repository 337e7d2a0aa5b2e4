"""vLLM's engine in this process."""

from dataclasses import replace
from functools import cached_property
from typing import Any
from uuid import uuid4

from vmlbench.backends.base import Backend, Profile
from vmlbench.backends.chat_completions import write_message
from vmlbench.backends.embedded.checkpoint import Checkpoint, gist, locate
from vmlbench.backends.finish_reasons import read_finish
from vmlbench.backends.model import Model
from vmlbench.backends.vllm import answer_logprob
from vmlbench.chat import Message, Reply, Request, Usage
from vmlbench.errors import ModelUnavailableError, ServiceError, require


class VllmEngineBackend(Backend):
    """The model's options are the engine's arguments, such as `tensor_parallel_size`."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._engine: Any = None

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        require("vllm", "vllm")
        return locate(self.model.name, str(self.model.options.get("revision", "main")))

    def profile(self) -> Profile:
        return replace(self._checkpoint.profile, max_images=self.model.max_images)

    async def complete(self, request: Request) -> Reply:
        if self._engine is None:
            self._engine = self._start()
        from vllm.exceptions import VLLMError
        from vllm.v1.engine.exceptions import EngineDeadError

        try:
            return await self._generate(request)
        except EngineDeadError as error:
            raise ModelUnavailableError(f"vLLM's engine died: {gist(error)}") from error
        except (VLLMError, ValueError) as error:
            raise ServiceError(f"vLLM failed on a call: {gist(error)}") from error

    def _start(self) -> Any:
        """Start on the event loop, as vLLM's own server does: the engine attaches itself to it."""
        try:
            from vllm import AsyncEngineArgs
            from vllm.v1.engine.async_llm import AsyncLLM

            arguments = {**self.model.options, "model": self.model.name}
            if self._checkpoint.folder.name == self._checkpoint.revision:  # It is from the Hub.
                arguments["revision"] = self._checkpoint.revision
            return AsyncLLM.from_engine_args(AsyncEngineArgs(**arguments))
        except Exception as error:
            raise ModelUnavailableError(f"vLLM's engine didn't start: {gist(error)}") from error

    async def _generate(self, request: Request) -> Reply:
        from vllm.sampling_params import RequestOutputKind, SamplingParams

        started = (Message("assistant", (request.prefill,)),) if request.prefill else ()
        prompt = await self._render(request.messages + started, bool(request.score or started))
        sampling = SamplingParams(
            max_tokens=self.most_output(request),
            temperature=request.temperature,
            seed=request.seed,
            stop=list(request.stop),
            prompt_logprobs=0 if request.score else None,
            output_kind=RequestOutputKind.FINAL_ONLY,
        )
        *_, result = [each async for each in self._engine.generate(prompt, sampling, uuid4().hex)]
        output = result.outputs[0]
        usage = Usage(
            len(result.prompt_token_ids), len(output.token_ids), result.num_cached_tokens or 0
        )
        version = self._checkpoint.revision
        if request.score:
            opening = (await self._render(request.messages[:-1], False))["prompt_token_ids"]
            logprob = answer_logprob(opening, result.prompt_token_ids, result.prompt_logprobs)
            return Reply("", usage=usage, version=version, logprob=logprob)
        finish = read_finish(output.finish_reason)
        left_out = ("effort",) if self.model.effort else ()
        return Reply(
            request.prefill + output.text, finish, usage, version=version, left_out=left_out
        )

    async def _render(self, messages: tuple[Message, ...], continued: bool) -> Any:
        from vllm.renderers import ChatParams

        template = {"add_generation_prompt": not continued, "continue_final_message": continued}
        renderer = self._engine.renderer
        _, (prompt,) = await renderer.render_chat_async(
            [[write_message(message) for message in messages]],
            ChatParams(chat_template_kwargs={**template, "tokenize": False}),
            renderer.default_chat_tok_params.with_kwargs(add_special_tokens=False),
        )
        return prompt

    async def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            engine.shutdown()
