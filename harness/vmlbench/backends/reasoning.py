"""Giving a model room to reason, while a request's cap and stop sequences hold for its answer.

The gateway does this for every backend. A backend only has to generate up to `most_output`.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from msgspec import structs

from vmlbench import tokens
from vmlbench.backends.base import Backend
from vmlbench.backends.failures import RejectedError
from vmlbench.chat import Reply, Request
from vmlbench.errors import ContextError
from vmlbench.parsing.thinking import shows_thinking, split_thinking

TRIALS = 2  # Calls that may use up the room with no sign of thinking, before none gets it.
SMALLEST_TRIED_CAP = 16  # Whoever sets a lower cap expects the reply to be cut off.


class Call(NamedTuple):
    sent: Request
    cap: int
    reply: Reply


# Makes attempts until one is answered. Each sends the request that the function then returns.
Send = Callable[[Callable[[], Request]], Awaitable[Call]]


class Reasoning:
    """Learns from one model's replies whether it reasons.

    Most models show it: by a field, a count or a marker. But where the chat template opens the
    thought, only its end is marked, and a reply that is cut off looks like any long one. Until a
    whole reply settles that, a cut-off call is tried again with room, one call at a time.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._may_open_thought = backend.profile().may_open_thought
        self._seen = False
        self._seen_in_text = False
        # Requests known to get no thinking, by whether they have a prefill: that can prevent it.
        self._plain: set[bool] = set()
        self._trials_left = TRIALS
        self._trying = asyncio.Lock()

    async def complete(self, request: Request, send: Send) -> Reply:
        """Return the reply, with the usage and cost of all the calls that it took."""
        call = await self._call(request, send)
        if request.score:
            return call.reply
        if self._may_be_cut_thought(call):
            async with self._trying:
                if self._may_be_cut_thought(call):
                    call = await self._try_room(request, send, call)
        if self._was_hindered(call):
            call = _with_bill_of(call, await self._call(request, send))
        return self._held_to(request, call)

    async def _call(self, request: Request, send: Send, *, trial: bool = False) -> Call:
        call = await send(lambda: self._prepared(request, trial))
        self._learn(call.sent, call.reply)
        return call

    async def _try_room(self, request: Request, send: Send, cut_off: Call) -> Call:
        """Call again with room. If the model is only long-winded, its first reply stands."""
        try:
            trial = await self._call(request, send, trial=True)
        except (RejectedError, ContextError):
            self._trials_left = 0
            return cut_off
        if self._reasons or _fits(request, trial.reply):
            return _with_bill_of(cut_off, trial)
        self._trials_left -= 1
        return _with_bill_of(trial, cut_off)

    @property
    def _reasons(self) -> bool:
        return self._seen or self._backend.reasons

    def _is_in_doubt(self, request: Request) -> bool:
        return self._may_open_thought and not (
            self._reasons or bool(request.prefill) in self._plain
        )

    def _prepared(self, request: Request, trial: bool = False) -> Request:
        """A server would stop inside a thought too, so then we apply the stops ourselves."""
        stop = () if self._reasons or self._is_in_doubt(request) else request.stop
        return structs.replace(request, stop=stop, room_to_reason=self._seen or trial)

    def _learn(self, sent: Request, reply: Reply) -> None:
        if sent.score:
            return
        in_text = shows_thinking(reply.text)
        self._seen_in_text |= in_text
        if in_text or reply.reasoning or reply.usage.reasoning or _hides_tokens(sent, reply):
            self._seen = True
        elif reply.finish == "stop" and not (sent.room_to_reason and _fits(sent, reply)):
            # A reply that fits its cap only when it has room may have had its thought removed.
            self._plain.add(bool(sent.prefill))

    def _may_be_cut_thought(self, call: Call) -> bool:
        sent, cap, reply = call
        return (
            reply.finish == "length"
            and self._is_in_doubt(sent)
            and self._trials_left > 0
            and SMALLEST_TRIED_CAP <= cap < self._backend.most_output(self._prepared(sent, True))
        )

    def _was_hindered(self, call: Call) -> bool:
        """Tell whether a call was cut short, by a cap or a stop that it would not get now."""
        sent, cap, reply = call
        if reply.finish == "length":
            return self._backend.most_output(self._prepared(sent)) > cap
        answered = reply.finish != "stop" or split_thinking(reply.text).answer
        return bool(sent.stop and self._reasons and not answered)

    def _held_to(self, request: Request, call: Call) -> Reply:
        """End the answer where a model that doesn't reason would have been stopped or cut off."""
        sent, _, reply = call
        has_room = (sent.room_to_reason or self._reasons) and not self._backend.model.max_tokens
        if not (has_room or request.stop):
            return reply
        thought, answer = _parted(request, reply)
        if self._seen_in_text and reply.finish == "length" and not (thought or reply.reasoning):
            # The template opened this thought, and it never closed.
            return structs.replace(reply, text="", reasoning=reply.text)
        kept, finish = answer, reply.finish
        if has_room and (share := request.max_tokens / _answer_tokens(answer, reply)) < 1:
            kept, finish = tokens.first_share(answer, share), "length"
        if request.stop and (stop := re.search("|".join(map(re.escape, request.stop)), kept)):
            kept, finish = kept[: stop.start()], "stop"
        if kept == answer or reply.finish in ("tool_calls", "refusal"):
            return reply
        before, found, _ = reply.text.rpartition(answer)
        text = before + kept if found else kept  # Else thoughts lie between its pieces.
        # What a provider wants back holds the whole answer.
        return structs.replace(reply, text=text, finish=finish, native=None)


def _parted(request: Request, reply: Reply) -> tuple[str, str]:
    """Split a reply's text into its thought or its prefill, and the answer that follows."""
    split = split_thinking(reply.text)
    if split.answer != reply.text.strip():
        return split
    started = "" if "prefill" in reply.left_out else request.prefill
    answer = reply.text.removeprefix(started)
    return started, answer.lstrip() if reply.reasoning else answer


def _answer_tokens(answer: str, reply: Reply) -> int:
    """Use the service's count where it tells the thinking apart, and else an estimate."""
    usage = reply.usage
    if usage.reasoning:
        return max(1, min(usage.output - usage.reasoning, len(answer.encode())))
    estimate = tokens.estimate([answer])
    return max(1, min(estimate, usage.output or estimate))


def _fits(request: Request, reply: Reply) -> bool:
    size = reply.usage.output or tokens.estimate([reply.text])
    return reply.finish != "length" and size <= request.max_tokens


def _hides_tokens(sent: Request, reply: Reply) -> bool:
    """Tell whether the cap went on tokens that the reply doesn't show."""
    return reply.finish == "length" and reply.text in ("", sent.prefill) and not reply.tool_calls


def _with_bill_of(discarded: Call, kept: Call) -> Call:
    lost, reply = discarded.reply, kept.reply
    cost = None if reply.cost is None or lost.cost is None else reply.cost + lost.cost
    return kept._replace(reply=structs.replace(reply, usage=reply.usage + lost.usage, cost=cost))
