"""Lines of a notebook's output that keep themselves current. Rich would need ipywidgets."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

REFRESH_SECONDS = 0.5


@contextmanager
def notebook_lines(text: Callable[[], str]) -> Iterator[None]:
    from IPython.display import DisplayHandle

    handle, ended = DisplayHandle(), Event()

    def refresh() -> None:
        while not ended.wait(REFRESH_SECONDS):
            handle.update({"text/plain": text()}, raw=True)
        handle.update({"text/plain": ""}, raw=True)

    handle.display({"text/plain": text()}, raw=True)
    (thread := Thread(target=refresh, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
