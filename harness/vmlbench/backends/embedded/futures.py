"""Ending a call from the model's thread."""

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from vmlbench.chat import Reply


def settle(future: Future[Reply], outcome: Reply | Exception) -> None:
    """End a call, unless its caller has just cancelled it."""
    with suppress(InvalidStateError):
        if isinstance(outcome, Reply):
            future.set_result(outcome)
        else:
            future.set_exception(outcome)
