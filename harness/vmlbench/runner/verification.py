"""All the checks of one stored run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import asdict

from vmlbench.errors import StoreError, UsageError
from vmlbench.hpo.problem import BEST_ERROR
from vmlbench.method import Method
from vmlbench.registry import Registry
from vmlbench.runner.framing import framing
from vmlbench.runner.replay import Replay, describe, differences, replay_complete
from vmlbench.store.files import read_json
from vmlbench.store.identity import identify
from vmlbench.store.journal import Journal
from vmlbench.store.records import Checksums, spending_by_role
from vmlbench.store.runs import (
    CHECKSUMS,
    MANIFEST,
    PREDICTIONS,
    RESULT,
    StoredRun,
    file_digest,
    open_run,
)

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
        self._load: Callable[..., Any] = cache(
            lambda task, seed, /, **options: task.load(seed, data_dir, **options)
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
        run = open_run(check.folder)
        if run.result.status == "damaged":
            raise StoreError(run.result.reason)
        journal = Journal(check.folder)
        if not run.complete:
            check.complete = False
            if (run.folder / CHECKSUMS).exists():
                check.faults.append(f"{RESULT}: the run was complete, and its result is gone.")
            return
        check.faults += _against_checksums(run, journal)
        # An id of format 1 rests on the defaults of its day, which no manifest holds.
        if run.manifest.format > 1 and identify(run.manifest) != run.manifest:
            check.faults.append(f"{MANIFEST}: what it holds doesn't give the run's id.")
        method = self._method(run)
        data, doubt = self._data(run)
        if doubt:
            check.unchecked = f"Replayed without checking the data, since {doubt}."
        replay = await replay_complete(run, method, data)
        faults, requoted = _against_replay(run, replay)
        if faults and (change := self._change_since(run, method)):
            raise _NoReplayError(change)
        check.faults += faults
        check.reread_places = replay.reread_places + requoted

    def _method(self, run: StoredRun) -> Method:
        name = run.manifest.method
        if not (kind := self.registry.methods.get(name)):
            raise _NoReplayError(f"the method {name} is not installed")
        try:
            return kind.restore(run.manifest.settings)
        except UsageError as error:
            cause = str(error).rstrip(".")
            raise _NoReplayError(f"the method {name} can't be rebuilt here: {cause}") from None

    def _change_since(self, run: StoredRun, method: Method) -> str:
        """Tell how the method or the task is known to differ from the one that made the run."""
        manifest, kind = run.manifest, type(method)
        if manifest.version != kind.version:
            return f"it was made by version {manifest.version} of {kind.name}, not {kind.version}"
        task = self.registry.tasks[manifest.task]
        options = task.options_in(manifest.settings)
        stored = manifest.settings.keys() | kind.earlier_settings().keys()
        today = method.model_dump().keys() | kind.earlier_settings().keys() | options.keys()
        if changed := stored ^ today:
            return f"{kind.name} has gained or lost the setting {min(changed)}"
        data = self._load(task, 0, **options)
        if manifest.framing not in ({}, framing(task, data, prompted=bool(manifest.models))):
            return f"the task {task.name} is now posed or scored otherwise"
        return ""

    def _data(self, run: StoredRun) -> tuple[Any, str]:
        """Return the data for a replay, and why it is not known to be the run's, if it isn't."""
        name = run.manifest.task
        if not (task := self.registry.tasks.get(name)):
            raise _NoReplayError(f"the task {name} is not installed")
        load = partial(self._load, task, run.manifest.seed)
        options: dict[str, Any] = {}
        doubt = f"the data set of {name} is absent (name a copy with --data-dir)"
        try:
            options = task.options_in(run.manifest.settings)
            if task.available(self.data_dir):
                doubt = ""
                if load(**options).digests != run.manifest.data:
                    doubt = f"the data set of {name} here is not the one that was used"
        except UsageError as error:
            doubt = f"{name} can't be loaded: {str(error).rstrip('.')}"
        # A search has every score in its journal, and loads its data only to fit a model.
        if doubt and task.metric.name != BEST_ERROR.name:
            raise _NoReplayError(doubt)
        return load(**options), doubt


def _against_checksums(run: StoredRun, journal: Journal) -> Iterator[str]:
    """Entries that came later, from tests that were started and not finished, are let be."""
    checksums = read_json(run.folder / CHECKSUMS, Checksums)
    for place, checksum in checksums.entries.items():
        if not (entry := journal.get(place)):
            yield f"{place}: the entry was removed from the journal."
        elif entry.check != checksum:
            yield f"{place}: the entry was changed."
    for name in (MANIFEST, RESULT, *checksums.files.keys() & {PREDICTIONS}):
        if file_digest(run.folder / name) != checksums.files.get(name):
            yield f"{name}: the file was changed."
    entries = [entry for entry in journal if entry.place in checksums.entries]
    seconds = max((entry.clock for entry in entries), default=0.0)
    yield from map(describe, differences("seconds", run.result.seconds, seconds))
    stored, fresh = (
        {role: asdict(spent) | {"usage": asdict(spent.usage)} for role, spent in totals.items()}
        for totals in (run.result.spending, spending_by_role(entries))
    )
    yield from map(describe, differences("spending", {**dict.fromkeys(fresh), **stored}, fresh))


def _against_replay(run: StoredRun, replay: Replay) -> tuple[list[str], list[str]]:
    """Return the faults, and the details in which today's parser only quotes a reply otherwise."""
    faults, requoted = replay.faults(run.result.metrics), []
    if replay.failure:
        return faults, []
    replies = [entry.reply.text for entry in replay.journal if entry.reply]
    for place, stored, fresh in differences("details", run.details(), replay.outcome["details"]):
        are_texts = isinstance(stored, str) and isinstance(fresh or "", str)
        if are_texts and (
            replay.reworded_places
            or any(stored in reply and (fresh or "") in reply for reply in replies)
        ):
            requoted.append(place)
        else:
            faults.append(describe((place, stored, fresh)))
    return faults, requoted
