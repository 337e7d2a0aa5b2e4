"""The thread that loads a model and then steps its engine for as long as there are calls."""

import atexit
import os
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

from vmlbench.backends.embedded.checkpoint import Checkpoint, gist
from vmlbench.backends.embedded.futures import settle
from vmlbench.backends.embedded.options import Options
from vmlbench.chat import Reply, Request
from vmlbench.errors import ModelUnavailableError, ServiceError

if TYPE_CHECKING:
    from vmlbench.backends.embedded.engine import Engine

Call = tuple[Request, Future[Reply], int]

# Models take turns: each would use every core, and transformers can't load two at once.
_TURN = Lock()


class Worker:
    def __init__(self, checkpoint: Checkpoint, options: Options, effort: str | None) -> None:
        self._checkpoint = checkpoint
        self._options = options
        self._effort = effort
        self._inbox: SimpleQueue[Call | None] = SimpleQueue()
        self._open: set[Future[Reply]] = set()
        self._downloaded = Event()
        self._stopping = Event()
        # A daemon, so that Ctrl-C doesn't wait for a download.
        self._thread = Thread(target=self._run, name="vmlbench-hf", daemon=True)
        self._thread.start()
        atexit.register(self.stop)  # Python aborts if it exits with a thread inside torch.

    def submit(self, request: Request, room: int) -> Future[Reply]:
        """`room` is the number of tokens that the call gets beyond its cap, if it thinks."""
        future: Future[Reply] = Future()
        self._open.add(future)
        future.add_done_callback(self._open.discard)
        self._inbox.put((request, future, room))
        return future

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._stopping.set()
        self._inbox.put(None)
        self._fail_all(ServiceError(f"hf:{self._checkpoint.name} was closed during the call."))
        if self._downloaded.is_set():
            self._thread.join()

    def _run(self) -> None:
        try:
            self._checkpoint.download()
            self._downloaded.set()
            if not self._stopping.is_set():
                # Torch's threads otherwise spin for so long that one busy core slows all tenfold.
                os.environ.setdefault("GOMP_SPINCOUNT", "10000")
                with _TURN:
                    from vmlbench.backends.embedded.loading import load

                    engine = load(self._checkpoint, self._options)
                engine.codec.effort = self._effort
                self._serve(engine)
        except Exception as error:
            failure = error
            if not isinstance(error, ModelUnavailableError):
                failure = ModelUnavailableError(f"hf:{self._checkpoint.name} failed: {gist(error)}")
                failure.__cause__ = error
            self._fail_all(failure)
            while not self._stopping.is_set() and self._inbox.get():
                self._fail_all(failure)

    def _serve(self, engine: "Engine") -> None:
        while True:
            while not (engine.rows and self._inbox.empty()):
                call = self._inbox.get()
                if call is None or self._stopping.is_set():
                    return
                engine.add(*call)
            with _TURN:
                engine.step()

    def _fail_all(self, error: Exception) -> None:
        for future in self._open.copy():
            settle(future, error)
