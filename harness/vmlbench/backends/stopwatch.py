"""How long a model worked on a call."""

from collections.abc import Awaitable

from msgspec import structs

from vmlbench.backends.limiter import now
from vmlbench.chat import Reply


class Stopwatch:
    """A model in this process queues and batches its calls, so those in flight share its time."""

    def __init__(self, *, shared: bool) -> None:
        self._shared = shared
        self._in_flight = 0
        self._reading = self._read_at = 0.0

    async def timed(self, call: Awaitable[Reply]) -> Reply:
        start = self._read()
        self._in_flight += 1
        try:
            reply = await call
        finally:
            end = self._read()
            self._in_flight -= 1
        return structs.replace(reply, seconds=round(end - start, 4))

    def _read(self) -> float:
        moment, sharers = now(), max(1, self._in_flight) if self._shared else 1
        self._reading += (moment - self._read_at) / sharers
        self._read_at = moment
        return self._reading
