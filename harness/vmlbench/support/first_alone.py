"""Letting one job go ahead of many."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class FirstAlone:
    """Jobs go one at a time until one has ended well. Then all go."""

    def __init__(self, *, needed: bool) -> None:
        self._needed = needed
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if self._needed:
            async with self._lock:
                if self._needed:
                    yield
                    self._needed = False
                    return
        yield
