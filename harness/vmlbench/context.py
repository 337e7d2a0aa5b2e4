"""What a method works with: its data, its prompts, and the journal that its calls pass through."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import structs

from vmlbench import overflow, prompts
from vmlbench.chat import NO_REPLY, Image, Reply, Request
from vmlbench.errors import ContextError, DivergenceError
from vmlbench.events import Callback, DescriptionChanged, StepEnded
from vmlbench.parsing import UnreadableError
from vmlbench.parsing.echoes import answer_of
from vmlbench.store.journal import Entry, Journal
from vmlbench.support.hashing import digest
from vmlbench.task import DataT

T = TypeVar("T")
Reader = Callable[[Reply], Any]  # Returns a JSON value or raises `UnreadableError`.

# The tests that `--curves` adds: before training, after every step, and on a grid of inputs.
CURVES = frozenset({"start", "steps", "grid"})
UNREAD = "unread"  # The failure of a reply on which its reader crashed.
RESCORED = "rescored"  # The place of the entry that marks a re-scored journal.


@dataclass
class Context(Generic[DataT]):
    """What a method gets for one run: its data and seed, and the way to its models."""

    data: DataT
    seed: int
    tests: frozenset[str]
    templates: Mapping[str, str]
    journal: Journal
    call: Callable[[str, Request], Awaitable[Reply]]  # From a role and a request.
    run_id: str = ""
    send: Callback = lambda event: None
    # Stored replies are read again, and a call whose request has changed is made again.
    rescoring: bool = False
    # Replies that were explained or cut otherwise, perhaps, where later requests quoted them.
    reworded_places: list[str] = field(default_factory=list)
    # By role, the longest request that the model has taken, with its tokens.
    _fitted: dict[str, tuple[int, Request | None]] = field(default_factory=dict, init=False)

    def render(self, name: str, /, **values: Any) -> tuple[str | Image, ...]:
        return prompts.render(self.templates, name, **values)

    def seed_at(self, place: str) -> int:
        """Return a 31-bit seed that depends on the place and the run's seed alone."""
        return int(digest([self.seed, place]), 16) >> 33

    def step_ended(self, step: int, score: float | None) -> None:
        self.send(StepEnded(self.run_id, step, score))

    def description_changed(self, step: int, description: str) -> None:
        self.send(DescriptionChanged(self.run_id, step, description))

    async def ask(self, role: str, place: str, request: Request, read: Reader) -> Entry:
        """Call the model of `role`, unless the journal has this request's reply at `place`.

        A stored reply keeps the value that was read from it, whatever today's parser would read.
        """
        request = structs.replace(request, seed=self.seed_at(place))
        request_digest = request.digest
        if stored := self._find(place, request_digest):
            self._note_fit(request, stored)
            wants_reading = self.rescoring or stored.failure == UNREAD
            if wants_reading and (fresh := read_entry(stored, read)) != stored:
                self.journal.append(fresh)
                return fresh
            return stored
        reply = await self._reply(role, request)
        entry = Entry(place, request_digest, role=role, reply=reply, failure=UNREAD)
        self._note_fit(request, entry)
        if (answer := answer_of(reply, request.hints.end)) != reply.text.strip():
            entry = structs.replace(entry, answer=answer)
        try:
            entry = read_entry(entry, read)
        finally:  # The reply is paid for, so it is kept even if the reader crashes.
            self.journal.append(entry)
        return entry

    async def record(
        self, place: str, inputs: object, compute: Callable[[], Awaitable[Any]]
    ) -> Any:
        """Compute a JSON value, unless the journal has it for these `inputs` at `place`."""
        inputs_digest = digest(inputs)
        if stored := self._find(place, inputs_digest):
            return stored.value
        value = _as_stored(await compute())
        self.journal.append(Entry(place, inputs_digest, value))
        return value

    def quote(self, entry: Entry, request: Request) -> str:
        """Return the reply to `request` as a later turn of the conversation holds it."""
        assert entry.reply
        if entry.answer is not None:
            return entry.answer
        if (answer := answer_of(entry.reply, request.hints.end)) != entry.reply.text.strip():
            self.reworded_places.append(entry.place)  # An earlier parser saw nothing to cut.
        return answer

    def explain(self, failed: Entry, read: Reader) -> str:
        """Return why a reply gave no value, in words that a later request can quote."""
        if failed.explanation:
            return failed.explanation
        self.reworded_places.append(failed.place)  # Results format 1 kept no explanation.
        return read_entry(failed, read).explanation or "it could not be read"

    async def _reply(self, role: str, request: Request) -> Reply:
        """A call that the model's own text made too long is a result, and no fault of the run."""
        try:
            return await self.call(role, request)
        except ContextError as error:
            written = error.paid_for.usage.output if isinstance(error.paid_for, Reply) else 0
            _, fitted = self._fitted.get(role, (0, None))
            if overflow.is_own_fault(request, written, fitted, self.journal):
                return Reply("", "overflow", cost=0.0, seconds=0.0)
            raise

    def _note_fit(self, request: Request, entry: Entry) -> None:
        if entry.reply and entry.reply.finish not in NO_REPLY:
            size, _ = entry.reply.usage.at_most
            if size >= self._fitted.get(entry.role, (0, None))[0]:
                self._fitted[entry.role] = size, request

    def _find(self, place: str, request: str) -> Entry | None:
        entry = self.journal.get(place)
        if entry is None or entry.request == request:
            return entry
        if self.rescoring:
            return None
        # Once a re-scoring has begun, an entry may be left over from the run's former course.
        if entry.reply and self.reworded_places and not self.journal.get(RESCORED):
            return entry
        raise DivergenceError(f"{place}: the entry answers another request than the method makes.")


async def gather(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Await jobs side by side. If one fails, the others still finish: their calls are paid for."""
    import asyncio

    results = []
    for result in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


def read_entry(entry: Entry, read: Reader) -> Entry:
    """Return the entry with what `read` makes of its reply."""
    assert entry.reply is not None
    if entry.reply.finish in NO_REPLY:
        failure, explanation = NO_REPLY[entry.reply.finish]
        return structs.replace(entry, value=None, failure=failure, explanation=explanation)
    try:
        value = _as_stored(read(entry.reply))
    except UnreadableError as error:
        explanation = str(error) or error.kind
        return structs.replace(entry, value=None, failure=error.kind, explanation=explanation)
    return structs.replace(entry, value=value, failure="", explanation="")


def _as_stored(value: object) -> Any:
    """Go through JSON and back, so that a fresh run sees exactly what a resumed one does."""
    return msgspec.json.decode(msgspec.json.encode(value))
