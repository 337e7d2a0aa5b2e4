"""What a method works with: its data, its prompts, and the journal that its calls pass through."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import structs

from vmlbench import prompts
from vmlbench.chat import Image, Reply, Request
from vmlbench.events import Callback, DescriptionChanged, StepEnded
from vmlbench.parsing import UnreadableError
from vmlbench.store.journal import Entry, Journal
from vmlbench.support.hashing import digest
from vmlbench.task import DataT

T = TypeVar("T")
Reader = Callable[[Reply], Any]  # Returns a JSON value or raises `UnreadableError`.

# The tests that `--curves` adds: before training, after every step, and on a grid of inputs.
CURVES = frozenset({"start", "steps", "grid"})


@dataclass
class Context(Generic[DataT]):
    data: DataT
    seed: int
    tests: frozenset[str]
    templates: Mapping[str, str]
    journal: Journal
    call: Callable[[str, Request], Awaitable[Reply]]  # From a role and a request.
    run_id: str = ""
    send: Callback = lambda event: None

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
        """Call the model of `role`, unless the journal has this request's reply at `place`."""
        request = structs.replace(request, seed=self.seed_at(place))
        request_digest = request.digest
        if stored := self.journal.find(place, request_digest):
            fresh = _read(stored, read)
            return stored if fresh == stored else self.reread(stored, fresh)
        reply = await self.call(role, request)
        entry = Entry(place, request_digest, role=role, reply=reply, failure="unreadable")
        try:
            entry = _read(entry, read)
        finally:  # The reply is paid for, so it is kept even if the reader crashes.
            self.journal.append(entry)
        return entry

    async def record(
        self, place: str, inputs: object, compute: Callable[[], Awaitable[Any]]
    ) -> Any:
        """Compute a JSON value, unless the journal has it for these `inputs` at `place`."""
        inputs_digest = digest(inputs)
        if stored := self.journal.find(place, inputs_digest):
            return stored.value
        # Through JSON and back, so that a fresh run sees exactly what a resumed one does.
        value = msgspec.json.decode(msgspec.json.encode(await compute()))
        self.journal.append(Entry(place, inputs_digest, value))
        return value

    def reread(self, stored: Entry, fresh: Entry) -> Entry:
        """Go on with today's reading of a stored reply."""
        self.journal.append(fresh)
        return fresh


async def gather(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Await jobs side by side. If one fails, the others still finish: their calls are paid for."""
    import asyncio

    results = []
    for result in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


def _read(entry: Entry, read: Reader) -> Entry:
    assert entry.reply is not None
    try:
        value = msgspec.to_builtins(read(entry.reply))
    except UnreadableError as error:
        return structs.replace(entry, value=None, failure=error.kind)
    return structs.replace(entry, value=value, failure="")
