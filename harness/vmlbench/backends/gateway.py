"""The one path of every call: limits, retries, room to reason, redaction and cost."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import cached_property, partial

from msgspec import structs

from vmlbench import tokens
from vmlbench.backends.base import (
    AdjustedError,
    AnswerLostError,
    Backend,
    CapabilityError,
    UnreachableError,
    used_capabilities,
)
from vmlbench.backends.budget import Bill, Budget, Caller
from vmlbench.backends.caching import Warmer, cached_prefix
from vmlbench.backends.charging import Allowance, Charger
from vmlbench.backends.failures import FilteredError
from vmlbench.backends.limiter import Limiter, Pacer, limiter_for, now, urgency
from vmlbench.backends.prices import FREE, Price
from vmlbench.backends.reasoning import Call, Reasoning
from vmlbench.backends.retries import Retries
from vmlbench.backends.stopwatch import Stopwatch
from vmlbench.chat import Finish, Reply, Request
from vmlbench.errors import ModelUnavailableError, ServiceError, TransientError
from vmlbench.support.first_alone import FirstAlone

HEAD_START = 0.1  # Seconds for the first call to meet a bad key or setting on behalf of all.
LONGEST_TOKEN = 16  # Characters, on average. A reply that is longer has ignored its cap.


class Gateway:
    def __init__(
        self, backend: Backend, concurrency: int | None = None, budget: Budget | None = None
    ) -> None:
        self.backend = backend
        self.model = backend.model
        self.profile = backend.profile()
        self.budget = budget
        self.stop_reason = ""  # Why no call to this model can succeed.
        self._stopped = asyncio.Event()
        self._opened: asyncio.Event | None = None
        self._concurrency = concurrency or self.model.concurrency
        self._requests = Pacer(self.model.requests_per_minute)
        self._tokens = Pacer(self.model.tokens_per_minute)
        self._warmer = Warmer()
        self._stopwatch = Stopwatch(shared=self.profile.in_process)
        self._reasoning = Reasoning(backend)
        self._charger = Charger(backend, budget)
        self._answers = 0
        self._abandoned = 0  # Calls given up since the last answer.

    @property
    def price(self) -> Price | None:
        return self._charger.price

    @cached_property
    def _first_alone(self) -> FirstAlone:
        """Under a cap, the first reply shows whether the service bills more than it should."""
        capped = self.budget is not None and self.budget.caps_cost
        return FirstAlone(needed=capped and self.price != FREE)

    @cached_property
    def _limiter(self) -> Limiter:
        return limiter_for(self.profile.endpoint or self.model.spec, self._concurrency)

    async def complete(self, request: Request, caller: Caller | None = None) -> Reply:
        """Return the reply with its cost, or raise a `ServiceError` that names the model."""
        send = partial(self._persist, caller or Caller())
        try:
            for capability in used_capabilities(request):
                if capability not in self.profile.capabilities:
                    raise CapabilityError(f"It takes no {capability}.", capability)
            prefix = cached_prefix(request) if self.profile.bills_cache else ()
            warming = self._warmer.turn(prefix) if prefix else nullcontext()
            async with self._first_alone.turn(), warming:
                return await self._reasoning.complete(request, send)
        except FilteredError as error:
            finish: Finish = "refusal" if error.of_output else "filtered"
            return Reply("", finish, cost=0.0, refusal="content_filter", seconds=0.0)
        except ServiceError as error:
            error.args = (f"{self.model.spec}: {self.model.redact(str(error))}",)
            raise error from None

    async def close(self) -> None:
        await self.backend.close()

    async def _persist(self, caller: Caller, prepare: Callable[[], Request]) -> Call:
        """The one retry loop. What is sent may change between attempts."""
        retries = Retries(self.model)
        answers = self._answers
        while True:
            start = now()
            try:
                request = prepare()
                async with self._turn(request):
                    allowed = self._charger.allow(request)
                    with await self._reserve(allowed, caller) as bill:
                        start = now()
                        if not self._charger.holds(allowed, prepare()):
                            raise AdjustedError("More was learned while the call waited.")
                        timeout = min(retries.seconds, self.model.timeout)
                        reply = await self._billed(allowed, bill, timeout)
                        return Call(request, allowed.cap, reply)
            except AdjustedError:
                continue
            except TransientError as error:
                took = now() - start
                wait = retries.wait_after(error, took, others_answered=self._answers > answers)
                answers = self._answers
                absent = isinstance(error, UnreachableError) and not self._answers
                if wait is None or (absent and retries.attempts > 3):
                    raise self._give_up(error, retries.attempts) from None
            await self._sleep(wait)

    @asynccontextmanager
    async def _turn(self, request: Request) -> AsyncIterator[None]:
        """Wait for the rate limits and the limiter, and tell them how it went."""
        if self.profile.in_process:
            yield
            return
        opened = await self._pace(request)
        ticket = await self._limiter.acquire(urgency(request.hints))
        try:
            yield
            self._limiter.answered(ticket)
        except TransientError as error:
            if (pause := error.retry_after or 0) > self.model.deadline:
                raise self.stop(f"{error}. It asks to wait {pause:.0f} s.") from None
            if error.busy:
                self._limiter.refused(ticket, pause)
            raise
        finally:
            self._limiter.release()
            opened.set()

    async def _pace(self, request: Request) -> asyncio.Event:
        if self._opened is None:
            self._opened = asyncio.Event()
            asyncio.get_running_loop().call_later(HEAD_START, self._opened.set)
        else:
            await self._opened.wait()
        limited = self.model.tokens_per_minute
        size = tokens.estimate_prompt(request) + request.max_tokens if limited else 0
        await self._sleep(max(self._requests.book(1), self._tokens.book(size)))
        return self._opened

    async def _reserve(self, allowed: Allowance, caller: Caller) -> Bill:
        most = allowed.most
        return await self.budget.reserve(caller, most) if self.budget else Bill(None, caller, most)

    async def _billed(self, allowed: Allowance, bill: Bill, timeout: float) -> Reply:
        """Make an attempt, and charge it however it ends."""
        await self._sleep(0)
        if bill.caller.closed:
            raise ServiceError(bill.caller.closed)
        try:
            reply = await self._attempt(allowed.request, timeout)
        except BaseException as error:
            self._charger.charge_failure(bill, allowed, error)
            raise
        reply = self._charger.charge_reply(bill, allowed, reply)
        return _within(reply, allowed.request, allowed.output)

    async def _attempt(self, request: Request, timeout: float) -> Reply:
        try:
            async with asyncio.timeout(None if self.profile.in_process else timeout):
                reply = await self._stopwatch.timed(self.backend.complete(request))
        except TimeoutError:
            raise AnswerLostError(f"No reply within {timeout:.3g} s.") from None
        except ModelUnavailableError as error:
            raise self.stop(str(error)) from None
        self._answers += 1
        self._abandoned = 0
        if not reply.text.isascii():  # Half a character can't be stored.
            reply = structs.replace(reply, text=reply.text.encode(errors="replace").decode())
        return reply

    async def _sleep(self, seconds: float) -> None:
        """Wait, but raise as soon as the model is stopped."""
        if seconds:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), seconds)
        if self.stop_reason:
            raise ModelUnavailableError(self.stop_reason)

    def _give_up(self, error: TransientError, attempts: int) -> ServiceError:
        cause = str(error).rstrip(".")
        if isinstance(error, UnreachableError):
            return self.stop(f"{cause}. Check the URL, and that the server is running.")
        self._abandoned += attempts > 3
        message = f"Gave up after attempt {attempts} ({cause}). Run again to resume."
        return self.stop(message) if self._abandoned >= 3 else ServiceError(message)

    def stop(self, reason: str) -> ModelUnavailableError:
        """Start no more attempts. Those in flight are paid for, so they go on."""
        self.stop_reason = self.stop_reason or self.model.redact(reason)
        self._stopped.set()
        return ModelUnavailableError(self.stop_reason)


def _within(reply: Reply, request: Request, cap: int) -> Reply:
    """Cut off a reply that the service should have, before it is stored or sent back."""
    longest = len(request.prefill) + LONGEST_TOKEN * cap + 1000
    if len(reply.text) + sum(len(call.arguments) for call in reply.tool_calls) <= longest:
        return reply
    text = reply.text[: len(request.prefill) + 4 * cap]
    return structs.replace(reply, text=text, finish="length", tool_calls=(), native=None)
