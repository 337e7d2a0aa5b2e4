"""The bridge between the event loop and the thread that runs the model."""

import asyncio
from functools import cached_property

from msgspec.structs import replace

from vmlbench.backends.base import Backend, Profile
from vmlbench.backends.embedded.checkpoint import Checkpoint, locate
from vmlbench.backends.embedded.options import Options
from vmlbench.backends.embedded.worker import Worker
from vmlbench.backends.model import Model
from vmlbench.chat import Reply, Request
from vmlbench.errors import UsageError, require

REMEMBERED_REPLIES = 20_000


class EmbeddedBackend(Backend):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._worker: Worker | None = None
        self._greedy: dict[str, Reply] = {}  # By request, whatever its seed.

    def profile(self) -> Profile:
        return self._checkpoint.profile

    async def complete(self, request: Request) -> Reply:
        if request.temperature != 0:
            return await self._generate(request)
        key = replace(request, seed=0).digest
        if reply := self._greedy.get(key):
            return replace(reply, usage=replace(reply.usage, cache_read=reply.usage.input))
        reply = self._greedy[key] = await self._generate(request)
        if len(self._greedy) > REMEMBERED_REPLIES:
            del self._greedy[next(iter(self._greedy))]
        return reply

    def most_output(self, request: Request) -> int:
        return self.model.max_tokens or request.max_tokens

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await asyncio.to_thread(worker.stop)

    async def _generate(self, request: Request) -> Reply:
        if self._worker is None:
            self._worker = Worker(self._checkpoint, self._options)
        capped = replace(request, max_tokens=self.most_output(request))
        reply = await asyncio.wrap_future(self._worker.submit(capped))
        return replace(reply, left_out=("effort",)) if self.model.effort else reply

    @cached_property
    def _options(self) -> Options:
        return Options.read(self.model.options)

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        if self.model.url:
            raise UsageError(
                "An hf: model runs in this process and takes no URL. For a server, use "
                "openai:NAME@URL; for a revision, the model's option `revision`."
            )
        require("local", "torch", "transformers")
        checkpoint = locate(self.model.name, self._options.revision)
        if checkpoint.has_vision:
            require("vision", "PIL", "torchvision")
        return checkpoint
