"""Paying once for a prompt prefix that many calls repeat."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache

from vmlbench import tokens
from vmlbench.chat import Image, Request

SHORTEST_PREFIX = 1024  # Tokens. Services cache nothing shorter.
LIFETIME = 240  # Seconds. A little less than the shortest that a service promises.

Prefix = tuple[str | Image, ...]


def cached_prefix(request: Request) -> Prefix:
    """Return the shared parts of the first message, if they are long enough to be cached."""
    prefix = request.messages[0].parts[: request.hints.shared_parts]
    return prefix if _is_long(prefix) else ()


@lru_cache(256)
def _is_long(prefix: Prefix) -> bool:
    return tokens.estimate(prefix) >= SHORTEST_PREFIX


class Warmer:
    """Lets the first call with a prefix go alone. Sent together, each would pay to write it."""

    def __init__(self) -> None:
        self._written: dict[Prefix, tuple[asyncio.Event, float]] = {}

    @asynccontextmanager
    async def turn(self, prefix: Prefix) -> AsyncIterator[None]:
        now = time.monotonic()
        self._written = {key: use for key, use in self._written.items() if now - use[1] < LIFETIME}
        first = prefix not in self._written
        written = asyncio.Event() if first else self._written[prefix][0]
        self._written[prefix] = written, now
        if not first:
            await written.wait()
        try:
            yield
        finally:
            written.set()
