"""vLLM's engine in this process."""

from dataclasses import replace
from functools import cached_property
from typing import Any
from uuid import uuid4

from vmlbench.backends.base import Backend, Profile, after_paying_for
from vmlbench.backends.chat_completions import write_message
from vmlbench.backends.embedded.checkpoint import Checkpoint, gist, locate
from vmlbench.backends.embedded.templates import with_fixed_date
from vmlbench.backends.failures import too_long
from vmlbench.backends.finish_reasons import read_finish
from vmlbench.backends.model import Model
from vmlbench.backends.vllm import answer_logprob
from vmlbench.chat import Message, Reply, Request, Usage, user
from vmlbench.errors import ModelUnavailableError, ServiceError, require


class VllmEngineBackend(Backend):
    """The model's options are the engine's arguments, such as `tensor_parallel_size`."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.reasons = model.effort not in (None, "none")
        self._engine: Any = None

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        require("vllm", "vllm")
        return locate(self.model.name, str(self.model.options.get("revision", "main")))

    def profile(self) -> Profile:
        profile, context = self._checkpoint.profile, self.model.options.get("max_model_len")
        if isinstance(context, int) and context > 0:  # With -1, vLLM takes what fits its memory.
            profile = replace(profile, context_tokens=context)
        return replace(
            profile, max_images=self.model.max_images, reasons=self.reasons, may_open_thought=True
        )

    async def complete(self, request: Request) -> Reply:
        if self._engine is None:
            self._engine = self._start()
        from vllm.exceptions import VLLMError
        from vllm.v1.engine.exceptions import EngineDeadError

        try:
            return await (self._score(request) if request.score else self._generate(request))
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

    async def _score(self, request: Request) -> Reply:
        prompt = await self._render(request.messages, continued=True)
        opening = await self._render(request.messages[:-1])
        result = await self._sample(prompt, max_tokens=1, prompt_logprobs=0)
        logprob = answer_logprob(
            opening["prompt_token_ids"], result.prompt_token_ids, result.prompt_logprobs
        )
        return Reply("", usage=_usage(result), version=self._checkpoint.revision, logprob=logprob)

    async def _generate(self, request: Request) -> Reply:
        started = (Message("assistant", (request.prefill,)),) if request.prefill else ()
        prompt = await self._render(request.messages + started, self.model.effort, bool(started))
        cap = self.most_output(request)
        result = await self._sample(
            prompt,
            max_tokens=cap,
            temperature=request.temperature,
            seed=request.seed,
            stop=list(request.stop),
            # Some models mark their thinking with special tokens.
            skip_special_tokens=False,
            spaces_between_special_tokens=False,
        )
        output, usage = result.outputs[0], _usage(result)
        finish = read_finish(output.finish_reason)
        left_out = [] if await self._takes_effort() else ["effort"]
        if finish == "length" and usage.output < cap:  # The context is full.
            if usage.output < (needed := self.model.max_tokens or request.max_tokens):
                with after_paying_for(Reply("", finish, usage)):
                    raise too_long(f"vLLM ended a reply at {usage.output:,} of {needed:,} tokens")
            left_out.append("full room to reason")
        text, version = request.prefill + output.text, self._checkpoint.revision
        return Reply(text, finish, usage, version=version, left_out=tuple(left_out))

    async def _sample(self, prompt: Any, **settings: Any) -> Any:
        from vllm.sampling_params import RequestOutputKind, SamplingParams

        size, context = len(prompt["prompt_token_ids"]), self._engine.model_config.max_model_len
        if size >= context:
            raise too_long(f"the prompt has {size:,} tokens, and max_model_len is {context:,}")
        sampling = SamplingParams(**settings, output_kind=RequestOutputKind.FINAL_ONLY)
        *_, result = [each async for each in self._engine.generate(prompt, sampling, uuid4().hex)]
        return result

    async def _takes_effort(self) -> bool:
        """An effort works through the chat template, so it must change the prompt."""
        if not self.reasons:
            return True
        turns = (user("Hello"),)
        asked, plain = await self._render(turns, self.model.effort), await self._render(turns)
        return bool(asked["prompt_token_ids"] != plain["prompt_token_ids"])

    async def _render(
        self, messages: tuple[Message, ...], effort: str | None = None, continued: bool = False
    ) -> Any:
        """Apply the chat template as vLLM's server does. With no effort, thinking is off."""
        from vllm.renderers import ChatParams

        renderer = self._engine.renderer
        variables = {
            "add_generation_prompt": not continued,
            "continue_final_message": continued,
            "enable_thinking": effort not in (None, "none"),
            "tokenize": False,
        }
        chat = ChatParams(self._template, chat_template_kwargs=variables, reasoning_effort=effort)
        _, (prompt,) = await renderer.render_chat_async(
            [[write_message(message) for message in messages]],
            renderer.resolve_chat_params(chat),
            replace(
                renderer.default_chat_tok_params, add_special_tokens=False, max_total_tokens=None
            ),
        )
        return prompt

    @cached_property
    def _template(self) -> str | None:
        """The chat template with a fixed date. For some models vLLM has code in place of one."""
        from vllm.renderers.hf import HfRenderer

        renderer = self._engine.renderer
        template = renderer.resolve_chat_template() if isinstance(renderer, HfRenderer) else None
        return with_fixed_date(template) if template else None

    async def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            engine.shutdown()


def _usage(result: Any) -> Usage:
    prompt, output = result.prompt_token_ids, result.outputs[0].token_ids
    return Usage(len(prompt), len(output), result.num_cached_tokens or 0)
