"""All the checks of one stored run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import asdict

from vmlbench.errors import StoreError, UsageError
from vmlbench.hpo.problem import BEST_ERROR
from vmlbench.method import Method
from vmlbench.registry import Registry
from vmlbench.runner.replay import ClosedJournal, differences, replay
from vmlbench.store.files import read_json
from vmlbench.store.records import Checksums, identify, spending_by_role
from vmlbench.store.runs import (
    CHECKSUMS,
    DETAILS,
    MANIFEST,
    RESULT,
    StoredRun,
    file_digest,
    open_run,
)
from vmlbench.task import Task

Status = Literal["verified", "in part", "not complete", "failed"]


@dataclass
class Check:
    """What `verify` found in one run's folder."""

    folder: Path
    complete: bool = True
    faults: list[str] = field(default_factory=list)  # Each starts with its place.
    unchecked: str = ""  # What could not be checked, and why.
    reread_places: list[str] = field(default_factory=list)  # Today's parser differs there.

    @property
    def status(self) -> Status:
        if self.faults:
            return "failed"
        if not self.complete:
            return "not complete"
        return "in part" if self.unchecked else "verified"


class _NoReplayError(Exception):
    """Something that a replay needs is not on this machine."""


class Checker:
    def __init__(self, registry: Registry, data_dir: Path | None) -> None:
        self.registry, self.data_dir = registry, data_dir
        self._load: Callable[[Task[Any], int], Any] = cache(
            lambda task, seed: task.load(seed, data_dir)
        )

    async def check(self, folder: Path) -> Check:
        check = Check(folder)
        try:
            await self._fill(check)
        except StoreError as error:
            check.faults.append(str(error))
        except _NoReplayError as error:
            check.unchecked = f"Checksums and totals alone, since {error}."
        return check

    async def _fill(self, check: Check) -> None:
        run, journal = open_run(check.folder), ClosedJournal(check.folder)
        if not run.complete:
            check.complete = False
            if (run.folder / CHECKSUMS).exists():
                check.faults.append(f"{RESULT}: the run was complete, and its result is gone.")
            return
        check.faults += _against_checksums(run, journal)
        method = self._method(run)
        check.faults += _against_identity(run, method)
        data, doubt = self._data(run)
        check.unchecked = doubt and f"Replayed without checking the data, since {doubt}."
        found = await replay(run, method, data, journal)
        check.faults += found.differences
        check.reread_places = found.reread_places

    def _method(self, run: StoredRun) -> Method:
        if not (kind := self.registry.methods.get(run.manifest.method)):
            raise _NoReplayError(f"the method {run.manifest.method} is not installed")
        try:
            return kind.with_settings(run.manifest.settings)
        except UsageError as error:
            raise StoreError(f"manifest.json: {error}") from None

    def _data(self, run: StoredRun) -> tuple[Any, str]:
        """Return the data for a replay, and why it is not known to be the run's, if it isn't."""
        name = run.manifest.task
        if not (task := self.registry.tasks.get(name)):
            raise _NoReplayError(f"the task {name} is not installed")
        doubt = f"the data set of {name} is absent (name a copy with --data-dir)"
        try:
            if task.available(self.data_dir):
                differs = self._load(task, run.manifest.seed).digests != run.manifest.data
                doubt = f"the data set of {name} here is not the one that was used" * differs
        except UsageError as error:
            doubt = f"{name} can't be loaded: {str(error).rstrip('.')}"
        # A search has every score in its journal, and loads its data only to fit a model.
        if doubt and task.metric.name != BEST_ERROR.name:
            raise _NoReplayError(doubt)
        return self._load(task, run.manifest.seed), doubt


def _against_checksums(run: StoredRun, journal: ClosedJournal) -> Iterator[str]:
    """Entries that came later, from tests that were started and not finished, are let be."""
    checksums = read_json(run.folder / CHECKSUMS, Checksums)
    for place, checksum in checksums.entries.items():
        if place not in journal.places:
            yield f"{place}: the entry was removed from the journal."
        elif journal.places[place].check != checksum:
            yield f"{place}: the entry was changed."
    for name in (MANIFEST, RESULT, DETAILS):
        if file_digest(run.folder / name) != checksums.files.get(name):
            yield f"{name}: the file was changed."
    entries = [entry for entry in journal if entry.place in checksums.entries]
    seconds = max((entry.clock for entry in entries), default=0.0)
    yield from differences("seconds", run.result.seconds, seconds)
    stored, fresh = (
        {role: asdict(spent) | {"usage": asdict(spent.usage)} for role, spent in totals.items()}
        for totals in (run.result.spending, spending_by_role(entries))
    )
    yield from differences("spending", {**dict.fromkeys(fresh), **stored}, fresh)


def _against_identity(run: StoredRun, method: Method) -> Iterator[str]:
    manifest = run.manifest
    own = method.model_dump(mode="json", exclude_defaults=True)
    if identify(manifest, own) != manifest:
        yield "manifest.json: its settings, models, data or templates don't give the run's id."
