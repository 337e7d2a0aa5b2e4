"""A learner's conversation with a Python interpreter, by tool calls or by fenced blocks."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from statistics import fmean
from typing import Any

from msgspec import structs

from vmlbench.asking import ask_until_read
from vmlbench.chat import Message, Reply, Request, Tool, user
from vmlbench.context import Context, Reader, gather
from vmlbench.formulas.sandbox import run_python
from vmlbench.parsing import UnreadableError, whole_text
from vmlbench.parsing.code import TOOL_NAME, called_code, fenced_code, up_to_code
from vmlbench.store.journal import Entry

CODE_TURNS = 3  # Replies that may hold code. The next one must answer.
TEMPLATES = ("interpreter", "tool", "code_result")
_ERROR = re.compile(r"^[\w.]*(Error|Exception)(:|$)", re.MULTILINE)  # In what the sandbox returns.
_PARAMETERS = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}


@dataclass(frozen=True)
class Interpreter:
    context: Context[Any]
    fenced: bool
    read_answer: Reader
    correct: Callable[[Request, Entry], Request]

    @property
    def instructions(self) -> str:
        return user(*self.context.render("interpreter", fenced=self.fenced, tool=self._about)).text

    @property
    def tools(self) -> tuple[Tool, ...]:
        return () if self.fenced else (Tool(TOOL_NAME, self._about, _PARAMETERS),)

    @property
    def _about(self) -> str:
        return user(*self.context.render("tool")).text

    async def converse(self, place: str, request: Request) -> Entry:
        """Run the learner's code until it answers. Return its last reply."""

        def correct(sent: Request, failed: Entry) -> Request:
            nonlocal request  # Corrective turns stay in the conversation.
            request = self.correct(sent, failed)
            return request

        prefill = request.prefill
        for turn in range(CODE_TURNS + 1):
            here = f"{place}/turn{turn}" if turn else place
            read = partial(self._read, turn=turn)
            entry = await ask_until_read(self.context, "learner", here, request, read, correct)
            if not (entry.reply and isinstance(entry.value, dict)):
                break
            ids = [call.id for call in entry.reply.tool_calls]
            results = await gather(
                self._result(f"{here}/code{n}/0", code, call_id, last=turn + 1 == CODE_TURNS)
                for n, (code, call_id) in enumerate(zip_longest(entry.value["code"], ids))
            )
            said = entry.reply.message
            if self.fenced:  # A model that sees its own guess tends to repeat it.
                said = structs.replace(said, parts=(up_to_code(said.text),))
            messages = (*request.messages, said, *results)
            request = structs.replace(request, messages=messages, prefill=prefill)
        return entry

    def _read(self, reply: Reply, turn: int) -> Any:
        """Read an answer, or `{"code": [...]}` with a program for each call."""
        text = whole_text(reply)
        if turn < CODE_TURNS and reply.tool_calls:
            return {"code": [called_code(call) for call in reply.tool_calls]}
        if turn < CODE_TURNS and self.fenced and (code := fenced_code(text)):
            if turn:  # Before any code has run, an output beside it is only a guess.
                with suppress(UnreadableError):
                    return self.read_answer(reply)
            return {"code": [code]}
        return self.read_answer(reply)

    async def _result(
        self, place: str, code: str | None, call_id: str | None, last: bool
    ) -> Message:
        import asyncio

        context, result = self.context, None
        if code is not None:
            run = partial(asyncio.to_thread, run_python, code, context.seed_at(place))
            result = await context.record(place, code, run)
        parts = context.render("code_result", result=result, last=last)
        return user(*parts) if call_id is None else Message("tool", parts, tool_call_id=call_id)


def share_with_code(journal: Iterable[Entry]) -> float | None:
    """Return the share of a run's last test inputs for which code ran without an error."""
    tests: defaultdict[int, defaultdict[str, bool]] = defaultdict(lambda: defaultdict(bool))
    for entry in journal:
        if place := re.fullmatch(r"test/(\d+)/(\d+)/(.*)", entry.place):
            ran = "code" in place[3] and not _ERROR.search(entry.value)
            tests[int(place[1])][place[2]] |= ran
    return fmean(tests[max(tests)].values()) if tests else None
