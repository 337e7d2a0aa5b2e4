"""Trial processes: reused from trial to trial, killed at the time limit, one for each core.

They are plain subprocesses, because `multiprocessing` would import the user's script again in
each. Calls and results cross a private pipe.
"""

import asyncio
import os
import pickle
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any
from weakref import WeakValueDictionary

from vmlbench.errors import VmlbenchError
from vmlbench.hpo.problem import TrialError

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
_LENGTH_BYTES = 8
_free_cores: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()


class CrashError(TrialError):
    """A trial's process died."""


class Workers:
    """Processes that each hold a copy of `function`, and so keep what it has prepared."""

    def __init__(self, function: Callable[[Any], Any], limit: int | None = None) -> None:
        self._function = function
        self._slots = asyncio.Semaphore(limit or CORES)
        self._idle: list[Process] = []

    async def close(self) -> None:
        await asyncio.gather(*map(_kill, self._idle))

    @asynccontextmanager
    async def turn(self, cores: int = 1) -> AsyncIterator[None]:
        """Wait for free cores, which all workers share. Time limits start only after this."""
        free = _free_cores.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(CORES))
        async with self._slots, AsyncExitStack() as held:
            # Asked for together, the cores are next to each other in the queue: no deadlock.
            await asyncio.gather(*(held.enter_async_context(free) for _ in range(cores)))
            yield

    async def call(self, argument: Any, time_limit: float) -> Any:
        """Return `function(argument)` or raise `TrialError`. Call it during a `turn`."""
        process = await self._process()
        try:
            async with asyncio.timeout(time_limit):
                result = await _exchange(process, argument)
        except TimeoutError:
            await _kill(process)
            raise TrialError(f"it passed the time limit of {time_limit:g} s") from None
        except (EOFError, ConnectionError):
            raise CrashError(f"its process died with code {await process.wait()}") from None
        except BaseException:
            await _kill(process)
            raise
        self._idle.append(process)
        if isinstance(result, Exception):
            raise result
        return result

    async def _process(self) -> Process:
        while self._idle:
            if (process := self._idle.pop()).returncode is None:
                return process
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", f"from {__name__} import serve; serve()"),
            stdin=PIPE,
            stdout=PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"},
        )
        try:
            await _exchange(process, self._function)
        except BaseException as error:
            await _kill(process)
            if isinstance(error, EOFError | ConnectionError):
                raise VmlbenchError("A trial process could not start; see above.") from error
            raise
        return process


async def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()


async def _exchange(process: Process, message: Any) -> Any:
    assert process.stdin
    assert process.stdout
    process.stdin.write(_framed(message))
    await process.stdin.drain()
    length = int.from_bytes(await process.stdout.readexactly(_LENGTH_BYTES))
    return pickle.loads(await process.stdout.readexactly(length))


def _framed(message: Any) -> bytes:
    body = pickle.dumps(message)
    return len(body).to_bytes(_LENGTH_BYTES) + body


def serve() -> None:
    """The life of a trial process."""
    # Ctrl-C reaches the whole process group, and must not be recorded as a crashed trial.
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What libraries print stays out of the pipe.
    messages: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        while length := sys.stdin.buffer.read(_LENGTH_BYTES):
            messages.put(sys.stdin.buffer.read(int.from_bytes(length)))
        os._exit(0)  # The caller has gone, however it ended.

    Thread(target=listen, daemon=True).start()
    function = pickle.loads(messages.get())
    result: Any = None
    while True:
        replies.write(_framed(result))
        replies.flush()
        try:
            result = function(pickle.loads(messages.get()))
        except (OSError, ImportError, MemoryError) as error:  # The machine's fault.
            result = VmlbenchError(f"A trial could not run: {error}")
        except Exception as error:
            first_line = str(error).partition("\n")[0]
            result = TrialError(f"it raised {type(error).__name__}: {first_line}")
