"""Calling async code from plain code: a program, a notebook, or a library's own loop."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from queue import SimpleQueue
from threading import Thread, current_thread
from typing import Any, TypeVar

T = TypeVar("T")

_fitter = ThreadPoolExecutor(1)


async def in_turn(fit: Callable[..., T], *arguments: Any) -> T:
    """Run a small fit on a thread. Fits take turns, so that they leave the calls a core."""
    return await asyncio.wrap_future(_fitter.submit(fit, *arguments))


class LoopThread:
    """An event loop on a thread of its own, so that it also serves a notebook, which has one."""

    def __init__(self, tidy_up: Callable[[], Awaitable[object]] = lambda: asyncio.sleep(0)) -> None:
        """`tidy_up` is the loop's last job."""
        self._loop = asyncio.new_event_loop()
        self._closing = self._loop.create_future()
        self._thread = Thread(target=self._serve, args=(tidy_up,), daemon=True)
        self._thread.start()

    def wait_for(
        self, job: Coroutine[Any, Any, T], on_interrupt: Callable[[], None] = lambda: None
    ) -> T:
        """Run `job`. An interrupt cancels it, and waits for it to tidy up."""
        started: Future[asyncio.Task[T]] = Future()

        async def main() -> T:
            task = asyncio.create_task(job)
            started.set_result(task)
            return await task

        result = asyncio.run_coroutine_threadsafe(main(), self._loop)
        try:
            return result.result()
        except KeyboardInterrupt:
            self._loop.call_soon_threadsafe(started.result().cancel)
            on_interrupt()
            with suppress(BaseException):  # A second interrupt waits no longer.
                result.result()
            raise

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set_result, None)
        if current_thread() is not self._thread:  # A finalizer can run on any thread.
            self._thread.join()

    def _serve(self, tidy_up: Callable[[], Awaitable[object]]) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop):
            while not self._closing.done():
                with suppress(SystemExit, KeyboardInterrupt):  # The job's caller gets them.
                    self._loop.run_until_complete(self._closing)
            self._loop.run_until_complete(tidy_up())


def wait_for(job: Coroutine[Any, Any, T]) -> T:
    """Run `job` on a loop of its own."""
    with closing(LoopThread()) as loop:
        return loop.wait_for(job)


class _Abandoned(BaseException):
    """No `except Exception` of a library can swallow it."""


class Bridge:
    """Lets a library's blocking loop make async calls. A failure or a cancellation ends both."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs: asyncio.Queue[Callable[[], Awaitable[Any]] | None] = asyncio.Queue()
        self._results: SimpleQueue[Any] = SimpleQueue()

    async def serve(self, blocking: Callable[[], T]) -> T:
        """Run `blocking` on a thread of its own, and await here whatever it waits for."""
        pool = ThreadPoolExecutor(1)
        result = pool.submit(blocking)
        result.add_done_callback(lambda _: self._send(None))
        try:
            while job := await self._jobs.get():
                self._results.put(await job())
            return result.result()
        finally:
            self._results.put(_Abandoned)
            pool.shutdown()

    def wait(self, job: Callable[[], Awaitable[T]]) -> T:
        self._send(job)
        result: T = self._results.get()
        if result is _Abandoned:
            raise _Abandoned
        return result

    def _send(self, job: Callable[[], Awaitable[Any]] | None) -> None:
        self._loop.call_soon_threadsafe(self._jobs.put_nowait, job)
