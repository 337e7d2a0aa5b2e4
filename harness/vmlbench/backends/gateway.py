"""The one path of every call: limits, retries, redaction and cost."""

import asyncio
import random
import time
from functools import cached_property
from weakref import WeakValueDictionary

from msgspec import structs

from vmlbench.backends.base import Backend
from vmlbench.backends.limiter import Limiter
from vmlbench.backends.prices import FREE, Price
from vmlbench.chat import Reply, Request
from vmlbench.errors import ModelUnavailableError, ServiceError, TransientError

DEFAULT_CONCURRENCY = 1024

_limiters: WeakValueDictionary[tuple[object, str], Limiter] = WeakValueDictionary()


class Gateway:
    def __init__(self, backend: Backend, concurrency: int | None = None) -> None:
        self.backend = backend
        self.model = backend.model
        self.profile = backend.profile()
        self._ceiling = concurrency or self.model.concurrency or DEFAULT_CONCURRENCY
        self._stopped = ""

    @cached_property
    def price(self) -> Price | None:
        return FREE if self.profile.in_process else self.model.price or self.backend.list_price()

    @cached_property
    def _limiter(self) -> Limiter:
        key = asyncio.get_running_loop(), self.profile.endpoint or self.model.spec
        return _limiters.setdefault(key, Limiter(self._ceiling))

    async def complete(self, request: Request) -> Reply:
        """Return the reply with its cost, or raise a `ServiceError` that names the model."""
        try:
            if self.profile.in_process:
                reply = await self.backend.complete(request)
            else:
                reply = await self._persist(request)
        except ServiceError as error:
            if isinstance(error, ModelUnavailableError):
                self._stopped = str(error)
            error.args = (f"{self.model.spec}: {self.model.redact(str(error))}",)
            raise error from None
        return structs.replace(reply, cost=self.price.cost(reply.usage) if self.price else None)

    async def close(self) -> None:
        await self.backend.close()

    async def _persist(self, request: Request) -> Reply:
        deadline = time.monotonic() + self.model.deadline
        failures = 0
        while True:
            try:
                return await self._attempt(request)
            except TransientError as error:
                wait = error.retry_after or min(30, 0.25 * 2**failures) * random.uniform(0.5, 1)
                failures += 1
                if failures > self.model.retries or time.monotonic() + wait > deadline:
                    raise ServiceError(f"Gave up after {failures} attempts. {error}") from None
            await asyncio.sleep(wait)

    async def _attempt(self, request: Request) -> Reply:
        limiter = self._limiter
        level = await limiter.acquire(request.hints.rounds_left)
        try:
            if self._stopped:
                raise ModelUnavailableError(self._stopped)
            async with asyncio.timeout(self.model.timeout):
                reply = await self.backend.complete(request)
            limiter.succeeded(level)
            return reply
        except TimeoutError:
            raise TransientError(f"No reply within {self.model.timeout:g} s.") from None
        except TransientError as error:
            if error.busy:
                limiter.refused()
                limiter.pause(error.retry_after or 0)
            raise
        finally:
            limiter.release()
