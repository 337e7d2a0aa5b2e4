"""Sending events to users' callbacks, whose faults must cost no reply."""

from collections.abc import Iterable

from rich.console import Console

from vmlbench.events import Callback, Event
from vmlbench.runner.notices import say


class Callbacks:
    def __init__(self, callbacks: Iterable[Callback], console: Console) -> None:
        self._callbacks, self._console = list(callbacks), console
        self._errors: list[BaseException] = []

    def send(self, event: Event) -> None:
        for callback in self._callbacks.copy():
            try:
                callback(event)
            except BaseException as error:  # Even an exit would drop the calls in flight.
                self._callbacks.remove(callback)
                self._errors.append(error)
                say(
                    self._console, f"A callback raised {error!r}. The runs go on without it.", "red"
                )

    def raise_first_error(self) -> None:
        if self._errors:
            raise self._errors[0]
