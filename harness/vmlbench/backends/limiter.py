"""How many calls an endpoint gets at a time, and which go first."""

import asyncio
import heapq
import itertools
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakValueDictionary

from vmlbench.backends.open_files import socket_allowance
from vmlbench.chat import Hints

# Calls started in one turn of the event loop. More would keep it from seeing, and so from timing,
# the first answers.
BURST = 16


def now() -> float:
    return asyncio.get_running_loop().time()


def urgency(hints: Hints) -> int:
    """Put a run's lone call, which shares no prefix, ahead of other runs' batches of its step.

    Else all runs would wait for their lone calls at once, and leave the server idle.
    """
    return hints.rounds_left + 2 * bool(hints.rounds_left and not hints.shared_parts)


class Ticket(NamedTuple):
    number: int
    level: int  # The calls in flight when it started, itself included.
    bold: bool  # No call at that level had been answered.
    kind: Hashable  # Calls of one kind take about as long as each other.
    start: float
    kind_done: int  # The calls of its kind that had been answered by then.
    urgent: bool  # Further calls wait for it.


class Limiter:
    """A priority semaphore whose size follows what the endpoint can do.

    A service that refuses calls shrinks it, and answers grow it again. A server that queues calls
    in silence would undo the priorities, so once that shows, the queue is kept on this side.
    """

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.batches = False  # Then slow answers are no sign of a queue.
        self._accepted = float(ceiling)  # How many calls the endpoint takes without refusing one.
        self._proven = 0  # The highest level of an answered call.
        self._streak = 0
        self._refused_share = 0.0  # Of the last few dozen calls.
        self._peak = 0
        self._paused_until = 0.0
        self._burst = 0
        self._urgent = 0  # Of the calls in flight.
        self._slots = 1.0  # How many it is known to work on at a time.
        self._overtaken = 0  # The most calls that one has overtaken.
        self._recount: list[int] | None = []
        self._pace: dict[Hashable, float] = {}  # The most answers in a second.
        self._queues = False
        self._fastest: dict[Hashable, float] = {}
        self._done: Counter[Hashable] = Counter()
        self._in_flight: list[int] = []
        self._waiting: list[tuple[int, int, Hashable, asyncio.Future[Ticket]]] = []
        self._numbers = itertools.count()

    @property
    def limit(self) -> int:
        # The margin keeps the server busy, and lets it show that it has more slots.
        useful = 1.15 * self._slots + 2 if self._queues and not self.batches else math.inf
        return int(min(self.ceiling, self._accepted, useful))

    @property
    def _may_crowd(self) -> bool:
        """Tell whether more calls might fill a queue that has yet to show, ahead of urgent ones."""
        return bool(self._urgent) and not self.batches and len(self._in_flight) > 3 * self._slots

    async def acquire(self, priority: int, kind: Hashable = None) -> Ticket:
        turn: asyncio.Future[Ticket] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (-priority, next(self._numbers), kind, turn))
        self._admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release(turn.result())
            raise

    def release(self, ticket: Ticket) -> None:
        del self._in_flight[bisect_left(self._in_flight, ticket.number)]
        self._urgent -= ticket.urgent
        self._admit()

    def answered(self, ticket: Ticket) -> None:
        """Grow fast while higher and higher levels are answered, and else after a clean streak."""
        self._streak += 1
        self._refused_share *= 1 - 1 / 64
        self._proven = max(self._proven, ticket.level)
        growth = 1 if ticket.bold else min(1, self._streak / (200 * self._accepted))
        self._accepted = min(self.ceiling, self._accepted + growth)
        self._count_slots(ticket)

    def _count_slots(self, ticket: Ticket) -> None:
        """A first-come server with n slots lets a call overtake at most n - 1 others, and answers
        about n calls in the time that the fastest takes. Calls of equal length end in waves, of
        which a span of time holds half a wave more on average."""
        took = max(1e-6, now() - ticket.start)
        fastest = self._fastest[ticket.kind] = min(took, self._fastest.get(ticket.kind, took))
        self._done[ticket.kind] += 1
        self._note_overtaking(ticket)
        pace = (self._done[ticket.kind] - ticket.kind_done) / (took + fastest / 2)
        self._pace[ticket.kind] = max(pace, self._pace.get(ticket.kind, 0))
        side_by_side = max(most * self._fastest[kind] for kind, most in self._pace.items())
        self._slots = max(self._overtaken + 1, side_by_side)
        self._queues |= ticket.level > 2 * self._slots and took > 2.5 * fastest

    def _note_overtaking(self, ticket: Ticket) -> None:
        """Calls that open connections arrive out of order, so count again once, at a full queue."""
        overtaken = bisect_left(self._in_flight, ticket.number)
        self._overtaken = max(self._overtaken, overtaken)
        if self._recount is not None and self._queues and self._slots < ticket.level <= self.limit:
            self._recount.append(overtaken)
            if len(self._recount) > max(100, 3 * self._slots):
                # A short count falls short, and too few calls cost more than too many.
                self._overtaken = min(self._overtaken, int(1.3 * max(self._recount)))
                self._recount = None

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
        while self._waiting and not self._paused_until and len(self._in_flight) < self.limit:
            urgent = self._waiting[0][0] < 0
            if self._burst == BURST or (not urgent and self._may_crowd):
                return
            if not self._burst:
                asyncio.get_running_loop().call_soon(self._end_burst)
            self._burst += 1
            *_, kind, turn = heapq.heappop(self._waiting)
            if not turn.done():
                self._in_flight.append(number := next(self._numbers))
                level = len(self._in_flight)
                self._peak = max(self._peak, level)
                bold = level > self._proven
                self._urgent += urgent
                turn.set_result(Ticket(number, level, bold, kind, now(), self._done[kind], urgent))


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
