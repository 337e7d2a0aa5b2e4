"""The bridge between the event loop and the thread that runs the model."""

import asyncio
import dataclasses
from functools import cached_property
from weakref import WeakValueDictionary

from msgspec.structs import replace

from vmlbench.backends.base import REASONING_ROOM, Backend, Profile
from vmlbench.backends.embedded.checkpoint import Checkpoint, locate
from vmlbench.backends.embedded.options import Options
from vmlbench.backends.embedded.precision import place
from vmlbench.backends.embedded.worker import Worker
from vmlbench.backends.model import Model
from vmlbench.chat import Reply, Request
from vmlbench.errors import UsageError, require

REMEMBERED_REPLIES = 20_000


class EmbeddedBackend(Backend):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.reasons = model.effort not in (None, "none")
        self._worker: Worker | None = None
        self._greedy: dict[str, Reply] = {}  # By request, whatever its seed.
        # Equal greedy calls take turns, so that all but the first are answered from memory.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def profile(self) -> Profile:
        return self._profile

    async def complete(self, request: Request) -> Reply:
        if request.temperature != 0:
            return await self._generate(request)
        key = replace(request, seed=0).digest
        async with self._turns.setdefault(key, asyncio.Lock()):
            if reply := self._greedy.get(key):
                return replace(reply, usage=replace(reply.usage, cache_read=reply.usage.input))
            reply = self._greedy[key] = await self._generate(request)
        if len(self._greedy) > REMEMBERED_REPLIES:
            del self._greedy[next(iter(self._greedy))]
        return reply

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            await asyncio.to_thread(worker.stop)

    async def _generate(self, request: Request) -> Reply:
        if self._worker is None:
            self._worker = Worker(self._checkpoint, self._options, self.model.effort)
        if self.model.max_tokens:
            request = replace(request, max_tokens=self.model.max_tokens)
        room = 0 if self.model.max_tokens else REASONING_ROOM
        return await asyncio.wrap_future(self._worker.submit(request, room))

    @cached_property
    def _profile(self) -> Profile:
        precision = place(self._checkpoint, self._options).dtype
        profile = self._checkpoint.profile
        return dataclasses.replace(profile, precision=precision, reasons=self.reasons)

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
        require("local", "torch", "transformers", "numba", "onnx", "onnxruntime")
        checkpoint = locate(self.model.name, self._options.revision)
        if checkpoint.has_vision:
            require("vision", "PIL", "torchvision")
        return checkpoint
