"""How many calls an endpoint gets at a time, and which go first."""

import asyncio
import heapq
import itertools
from typing import NamedTuple
from weakref import WeakValueDictionary

from vmlbench.backends.open_files import socket_allowance
from vmlbench.chat import Hints

# Calls started in one turn of the event loop. More would keep it from seeing the first refusals.
BURST = 16


def now() -> float:
    return asyncio.get_running_loop().time()


def urgency(hints: Hints) -> int:
    """Put a run's lone call, which shares no prefix, ahead of other runs' batches of its step.

    Else all runs would wait for their lone calls at once, and leave the server idle.
    """
    return hints.rounds_left + 2 * bool(hints.rounds_left and not hints.shared_parts)


class Ticket(NamedTuple):
    level: int  # The calls in flight when it started, itself included.
    bold: bool  # No call at that level had been answered.


class Limiter:
    """A priority semaphore. A service that refuses calls shrinks it, and answers grow it again."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self._accepted = float(ceiling)  # How many calls the endpoint takes without refusing one.
        self._proven = 0  # The highest level of an answered call.
        self._streak = 0
        self._refused_share = 0.0  # Of the last few dozen calls.
        self._peak = 0
        self._paused_until = 0.0
        self._burst = 0
        self._in_flight = 0
        self._waiting: list[tuple[int, int, asyncio.Future[Ticket]]] = []
        self._numbers = itertools.count()

    @property
    def limit(self) -> int:
        return int(min(self.ceiling, self._accepted))

    async def acquire(self, priority: int) -> Ticket:
        turn: asyncio.Future[Ticket] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (-priority, next(self._numbers), turn))
        self._admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._in_flight -= 1
        self._admit()

    def answered(self, ticket: Ticket) -> None:
        """Grow fast while higher and higher levels are answered, and else after a clean streak."""
        self._streak += 1
        self._refused_share *= 1 - 1 / 64
        self._proven = max(self._proven, ticket.level)
        growth = 1 if ticket.bold else min(1, self._streak / (200 * self._accepted))
        self._accepted = min(self.ceiling, self._accepted + growth)

    def refused(self, ticket: Ticket, pause: float) -> None:
        """Shrink by the one call that was too many, and start none for `pause` seconds.

        A stray refusal, at a level that has been answered before, shrinks nothing.
        """
        self._refused_share += (1 - self._refused_share) / 64
        if ticket.bold or self._refused_share > 0.15:
            self._streak = 0
            self._accepted = max(1, min(self._accepted, self._peak) - 1)
            self._proven = min(self._proven, int(self._accepted))
        until = now() + pause
        if pause and until > self._paused_until:
            self._paused_until = until
            asyncio.get_running_loop().call_later(pause, self._resume, until)

    def _resume(self, until: float) -> None:
        if until == self._paused_until:
            self._paused_until = 0.0
            self._admit()

    def _end_burst(self) -> None:
        self._burst = 0
        self._admit()

    def _admit(self) -> None:
        while self._waiting and not self._paused_until and self._in_flight < self.limit:
            if self._burst == BURST:
                return
            if not self._burst:
                asyncio.get_running_loop().call_soon(self._end_burst)
            self._burst += 1
            *_, turn = heapq.heappop(self._waiting)
            if not turn.done():
                self._in_flight += 1
                self._peak = max(self._peak, self._in_flight)
                turn.set_result(Ticket(self._in_flight, bold=self._in_flight > self._proven))


_limiters: WeakValueDictionary[tuple[object, str], Limiter] = WeakValueDictionary()


def limiter_for(endpoint: str, concurrency: int | None) -> Limiter:
    """Return the running loop's limiter for an endpoint. The lowest stated concurrency holds."""
    ceiling = socket_allowance(concurrency)
    limiter = _limiters.setdefault((asyncio.get_running_loop(), endpoint), Limiter(ceiling))
    limiter.ceiling = min(limiter.ceiling, ceiling)
    return limiter


class Pacer:
    """Spreads an allowance per minute evenly."""

    def __init__(self, per_minute: float | None) -> None:
        self._interval = 60 / per_minute if per_minute else 0
        self._next = 0.0

    def book(self, amount: float) -> float:
        """Return how many seconds to wait before spending `amount`."""
        moment = now()
        start = max(moment, self._next)
        self._next = start + amount * self._interval
        return start - moment
