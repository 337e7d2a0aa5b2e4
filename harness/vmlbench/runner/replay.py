"""Running a method again from its journal alone. It calls, fits and writes nothing."""

import math
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from vmlbench.chat import Request
from vmlbench.context import Context, Reader, read_entry
from vmlbench.errors import DivergenceError
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Method
from vmlbench.methods.budget import Billing
from vmlbench.methods.budgeted_run import run_method
from vmlbench.store.journal import Entry, Journal
from vmlbench.store.records import Manifest
from vmlbench.store.runs import StoredRun

Difference = tuple[str, Any, Any]  # A place, its stored value and its fresh one.


class _NotStoredError(Exception):
    """The method wants a call or a computation."""


class _UnwrittenJournal(Journal):
    def _write(self, line: bytes) -> None:
        pass


async def _refuse(*_: object) -> NoReturn:
    raise _NotStoredError


class Replay(Context[Any]):
    """A context that takes a method as far as a run's journal goes, and notes what it meets."""

    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        data: Any,
        tests: frozenset[str],
        *,
        rescoring: bool = False,
    ) -> None:
        journal = _UnwrittenJournal(folder)
        super().__init__(
            data, manifest.seed, tests, manifest.templates, journal, _refuse, rescoring=rescoring
        )
        self.exchanges: list[tuple[Request, Entry]] = []  # The calls that the journal answered.
        self.lacking: dict[str, str] = {}  # The role of each place that it had no answer for.
        self.reread_places: list[str] = []  # Today's parser reads those replies otherwise.
        self.divergence = ""  # Where the method first made another request than the stored one.
        self.failure = ""  # Why the method didn't end.
        self.outcome: Any = None  # As JSON.

    async def play(self, method: Method) -> None:
        try:
            outcome = await run_method(method, self, Billing())
            self.outcome = msgspec.json.decode(msgspec.json.encode(outcome))
        except DivergenceError as error:
            self.failure = str(error)
        except _NotStoredError as error:
            self.failure = f"{error}: the replay needs this entry, and the journal lacks it."
        except Exception as error:  # A changed value can break a method in any way.
            self.failure = f"The replay failed: {error!r}."

    async def ask(self, role: str, place: str, request: Request, read: Reader) -> Entry:
        stored = self.journal.get(place)
        entry: Entry = await self._noting(role, place, super().ask(role, place, request, read))
        assert stored
        fresh = read_entry(stored, read)
        if (fresh.value, fresh.failure) != (stored.value, stored.failure):
            self.reread_places.append(place)
        self.exchanges.append((request, entry))
        return entry

    async def record(
        self, place: str, inputs: object, compute: Callable[[], Awaitable[Any]]
    ) -> Any:
        return await self._noting("", place, super().record(place, inputs, _refuse))

    async def _noting(self, role: str, place: str, lookup: Awaitable[Any]) -> Any:
        """Note each obstacle, since a method that works in parallel raises only one of them."""
        try:
            return await lookup
        except DivergenceError as error:
            self.divergence = self.divergence or str(error)
            raise
        except _NotStoredError:
            self.lacking[place] = role
            raise _NotStoredError(place) from None

    def faults(self, metrics: Any) -> list[str]:
        """List what keeps the replay from giving a complete run's stored metrics."""
        if self.failure:
            return [self.failure]
        return list(map(describe, differences("metrics", metrics, self.outcome["metrics"])))


async def replay_complete(run: StoredRun, method: Method, data: Any) -> Replay:
    """Replay a complete run by the rules that it was made with."""
    ways = [data]
    if run.manifest.format == 1 and isinstance(data, Dataset):
        # Release 0.1.0 went by the answer's metric, and let a silent candidate win by it. But a
        # later release may have finished the run.
        ways.insert(0, data.scored_by(replace(data.answer.metric, max_unanswered=1)))
    replays = []
    for way in ways:
        replays.append(replay := Replay(run.folder, run.manifest, way, frozenset(run.result.tests)))
        await replay.play(method)
        if not replay.faults(run.result.metrics):
            return replay
    return replays[0]


def differences(place: str, stored: Any, fresh: Any) -> Iterator[Difference]:
    """Compare JSON values, floats with a tolerance. A later release may add keys to `fresh`."""
    if stored == fresh:
        return
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key, value in stored.items():
            yield from differences(f"{place}/{key}", value, fresh.get(key))
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, pair in enumerate(zip(stored, fresh, strict=True)):
            yield from differences(f"{place}/{index}", *pair)
    elif not _close(stored, fresh):
        yield place, stored, fresh


def describe(difference: Difference) -> str:
    place, stored, fresh = difference
    return f"{place}: stored as {_short(stored)}, but the journal gives {_short(fresh)}."


def _close(stored: object, fresh: object) -> bool:
    if isinstance(stored, float) and isinstance(fresh, float):
        return math.isclose(stored, fresh, rel_tol=1e-9, abs_tol=1e-15)
    return False


def _short(value: object) -> str:
    text = f"{len(value)} items" if isinstance(value, list) else repr(value)
    return text if len(text) <= 60 else f"{text[:59]}…"
