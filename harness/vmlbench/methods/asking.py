"""Asking until the reply can be read."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from vmlbench.chat import Request, user
from vmlbench.context import Context, Reader
from vmlbench.store.journal import Entry

ATTEMPTS = 3


async def ask_until_read(
    context: Context[Any],
    role: str,
    place: str,
    request: Request,
    read: Reader,
    correct: Callable[[Request, Entry], Request],
) -> Entry:
    """Return the first readable reply, or the last one. `correct` makes each new request."""
    entry = await context.ask(role, f"{place}/0", request, read)
    for attempt in range(1, ATTEMPTS):
        if not entry.failure:
            break
        request = correct(request, entry)
        entry = await context.ask(role, f"{place}/{attempt}", request, read)
    return entry


def with_correction(request: Request, failed: Entry, correction: Any, prefill: str = "") -> Request:
    """Extend a conversation by a failed reply and the parts of a corrective turn."""
    assert failed.reply is not None
    messages = (*request.messages, failed.reply.message, user(*correction))
    return structs.replace(request, messages=messages, prefill=prefill)
