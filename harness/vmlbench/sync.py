"""Calling async code from plain code, also inside a notebook's running event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def wait_for(job: Coroutine[Any, Any, T], on_interrupt: Callable[[], None] = lambda: None) -> T:
    """Run `job` on a loop of its own. An interrupt cancels it, and waits for it to tidy up."""
    started: Future[asyncio.Task[T]] = Future()

    async def main() -> T:
        task = asyncio.create_task(job)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(asyncio.run, main())
        try:
            return result.result()
        except KeyboardInterrupt:
            task = started.result()
            if not task.done():
                task.get_loop().call_soon_threadsafe(task.cancel)
            on_interrupt()
            raise
