"""How many calls an endpoint gets at a time, and which go first."""

import asyncio
import heapq
import itertools
import time


class Limiter:
    """A priority semaphore whose size follows what the endpoint accepts."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._in_flight = 0
        self._peak = 0
        self._streak = 0
        self._paused_until = 0.0
        self._waiting: list[tuple[int, int, asyncio.Future[int]]] = []
        self._arrivals = itertools.count()

    async def acquire(self, priority: int) -> int:
        """Wait for a turn. Return the call's level: the calls in flight, itself included."""
        turn: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (-priority, next(self._arrivals), turn))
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

    def succeeded(self, level: int) -> None:
        """Grow at once where the call proves that more is possible, else ever faster."""
        self._streak += 1
        growth = 1 if level > self.limit else min(1, self._streak / (200 * self.limit))
        self.limit = min(self.ceiling, self.limit + growth)

    def refused(self) -> None:
        """Shrink by the one call that was too many."""
        self._streak = 0
        self.limit = max(1, min(self.limit, self._peak) - 1)

    def pause(self, seconds: float) -> None:
        """Start no call for this long."""
        until = time.monotonic() + seconds
        if until > self._paused_until:
            self._paused_until = until
            asyncio.get_running_loop().call_later(seconds, self._resume, until)

    def _resume(self, until: float) -> None:
        if until == self._paused_until:
            self._paused_until = 0.0
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._in_flight < int(self.limit) and not self._paused_until:
            turn = heapq.heappop(self._waiting)[-1]
            if not turn.done():
                self._in_flight += 1
                self._peak = max(self._peak, self._in_flight)
                turn.set_result(self._in_flight)
