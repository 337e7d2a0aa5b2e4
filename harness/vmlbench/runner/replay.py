"""Running a method again from its journal alone. It calls, fits and writes nothing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from vmlbench.chat import Reply, Request
from vmlbench.context import Context
from vmlbench.method import Method
from vmlbench.store.journal import Entry, Journal
from vmlbench.store.runs import StoredRun


class DivergenceError(Exception):
    """The replay needs something that the journal doesn't have."""


class ClosedJournal(Journal):
    """A journal that finds an entry or raises, so nothing is ever computed or appended."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.places = {entry.place: entry for entry in self}

    def find(self, place: str, request: str) -> Entry:
        if place not in self.places:
            raise DivergenceError(
                f"{place}: the replay needs this entry, and the journal lacks it."
            )
        if self.places[place].request != request:
            raise DivergenceError(f"{place}: the entry answers another request than the replay's.")
        return self.places[place]


@dataclass
class _Replaying(Context[Any]):
    reread_places: list[str] = field(default_factory=list)

    def reread(self, stored: Entry, fresh: Entry) -> Entry:
        self.reread_places.append(stored.place)
        return stored


@dataclass(frozen=True)
class Replay:
    differences: list[str]
    reread_places: list[str]  # Where today's parser reads a reply otherwise.


async def replay(run: StoredRun, method: Method, data: Any, journal: ClosedJournal) -> Replay:
    manifest, tests = run.manifest, frozenset(run.result.tests)
    context = _Replaying(data, manifest.seed, tests, manifest.templates, journal, _no_call)
    try:
        outcome = await method.run(context)
    except DivergenceError as error:
        return Replay([str(error)], context.reread_places)
    except Exception as error:  # A changed value can break a method in any way.
        return Replay([f"The replay failed: {error!r}."], context.reread_places)
    stored = {"metrics": run.result.metrics, "details": run.details()}
    fresh = msgspec.json.decode(msgspec.json.encode(outcome))
    found = [line for name in stored for line in differences(name, stored[name], fresh[name])]
    return Replay(found, context.reread_places)


async def _no_call(role: str, request: Request) -> Reply:
    raise DivergenceError("The method calls a model past its journal.")


def differences(place: str, stored: Any, fresh: Any) -> Iterator[str]:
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
        yield f"{place}: stored as {_short(stored)}, but the journal gives {_short(fresh)}."


def _close(stored: object, fresh: object) -> bool:
    if isinstance(stored, float) and isinstance(fresh, float):
        return math.isclose(stored, fresh, rel_tol=1e-9, abs_tol=1e-15)
    return False


def _short(value: object) -> str:
    text = f"{len(value)} items" if isinstance(value, list) else repr(value)
    return text if len(text) <= 60 else f"{text[:59]}…"
