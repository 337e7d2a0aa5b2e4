"""Asking until the reply can be read."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from vmlbench.chat import NO_REPLY, Message, Reply, Request, user
from vmlbench.context import Context, Reader
from vmlbench.errors import ServiceError
from vmlbench.parsing import UnreadableError, whole_text
from vmlbench.parsing.chatter import without_closing
from vmlbench.parsing.echoes import echo_pattern, up_to_end
from vmlbench.parsing.fields import Field
from vmlbench.parsing.thinking import without_thinking
from vmlbench.store.journal import Entry

ATTEMPTS = 3
# A reply that overran a higher cap would fill the context, so only its start is quoted back.
QUOTED_WHOLE_TOKENS = 1024
QUOTED_CHARACTERS = 1000
LONGEST_QUOTE = 16_000  # Characters of any failed reply: its start and its end.
NEVER = -1e6  # The log-probability of a reply that the model can't be asked for.


async def ask_until_read(
    context: Context[Any],
    role: str,
    place: str,
    request: Request,
    read: Reader,
    correct: Callable[[Request, Entry], Request],
) -> Entry:
    """Return the first readable reply, or the last one. `correct` makes each new request."""

    def read_to_end(reply: Reply) -> Any:
        return read(up_to_end(reply, request.hints.end))

    entry = await context.ask(role, f"{place}/0", request, read_to_end)
    for attempt in range(1, ATTEMPTS):
        assert entry.reply
        if not entry.failure or entry.reply.finish in NO_REPLY:
            break
        request = correct(request, _shortened(entry, context))
        entry = await context.ask(role, f"{place}/{attempt}", request, read_to_end)
    return entry


def _shortened(failed: Entry, context: Context[Any]) -> Entry:
    """Bound what a corrective turn sends back, and so pays for."""
    reply = failed.reply
    if not reply or len(reply.text) <= LONGEST_QUOTE:
        return failed
    context.reworded_places.append(failed.place)  # Release 0.1.0 quoted it whole.
    text = f"{reply.text[: LONGEST_QUOTE // 2]}\n[…]\n{reply.text[-LONGEST_QUOTE // 2 :]}"
    native = reply.native if reply.tool_calls else None
    return structs.replace(failed, reply=structs.replace(reply, text=text, native=native))


def ending_at_echo(request: Request, template: str, answer: Field) -> Request:
    """End the reply where it has given its answer and starts to copy the prompt's instructions."""
    hints = structs.replace(request.hints, end=echo_pattern(template, answer))
    return structs.replace(request, hints=hints)


def with_correction(request: Request, failed: Entry, correction: Any, prefill: str = "") -> Request:
    """Extend a conversation by a failed reply and the parts of a corrective turn."""
    assert failed.reply is not None
    said = failed.reply.message
    if failed.failure == "truncated" and request.max_tokens > QUOTED_WHOLE_TOKENS:
        said = structs.replace(said, parts=(said.text[:QUOTED_CHARACTERS],))
    # Each tool call must get a result, so the correction comes as that.
    results = [Message("tool", correction, tool_call_id=c.id) for c in failed.reply.tool_calls]
    messages = (*request.messages, said, *(results or [user(*correction)]))
    return structs.replace(request, messages=messages, prefill=prefill)


async def ask_for_text(
    context: Context[Any], place: str, request: Request, *, may_be_cut: bool = False
) -> str:
    """Ask the optimizer for a reply with no fields. Return nothing if it gives none."""

    def read(reply: Reply) -> str:
        cut = may_be_cut and reply.finish == "length"
        if text := without_closing(without_thinking(reply.text) if cut else whole_text(reply)):
            return text
        raise UnreadableError("the reply is empty", "truncated" if cut else "unreadable")

    def correct(sent: Request, failed: Entry) -> Request:
        return with_correction(sent, failed, context.render("text_again", failure=failed.failure))

    entry = await ask_until_read(context, "optimizer", place, request, read, correct)
    return entry.value or ""


async def ask_logprob(
    context: Context[Any], role: str, place: str, messages: tuple[Message, ...], reply: str
) -> float:
    """Return the log-probability that the model answers `messages` with `reply`."""
    request = Request((*messages, Message("assistant", (reply,))), 1, score=True)
    entry = await context.ask(role, f"{place}/0", request, lambda scored: scored.logprob)
    if entry.reply and entry.reply.finish in NO_REPLY:
        return NEVER
    if entry.value is None:
        raise ServiceError(f"The {role} gave no log-probability. Set the model's capabilities.")
    return float(entry.value)
