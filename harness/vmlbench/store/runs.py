"""A folder for each run, and reading them back."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, json

from vmlbench.errors import StoreError, UsageError, unknown
from vmlbench.store.files import ReadError, read_bytes, read_json, reading, write_json, writing
from vmlbench.store.journal import Entry, Journal
from vmlbench.store.records import FORMAT, Checksums, Manifest, Result, models_label, settings_label
from vmlbench.support.hashing import digest

MANIFEST, RESULT, DETAILS = "manifest.json", "result.json", "details.json.gz"
CHECKSUMS, PREDICTIONS = "checksums.json.gz", "predictions.json.gz"
SUPERSEDED = "superseded"
REBUILD = "Run its command again, which rebuilds the file from the run's journal."


class _Head(Struct):
    format: int
    id: str = ""


class _Files(Struct):
    files: dict[str, str]


@dataclass(frozen=True, eq=False)
class StoredRun:
    folder: Path
    manifest: Manifest
    result: Result

    @property
    def id(self) -> str:
        return self.manifest.id

    @property
    def model(self) -> str:
        models = self.manifest.models.items()
        return models_label({role: model.with_precision(model.spec) for role, model in models})

    @property
    def variant(self) -> str:
        return settings_label(self.manifest.variant)

    @property
    def complete(self) -> bool:
        return self.result.status == "complete"

    @property
    def has_manifest(self) -> bool:
        """Without one that can be read, all that is known of a run is its folder's name."""
        return bool(self.manifest.task)

    def details(self) -> Any:
        """Read the steps and predictions of a complete run."""
        return read_json(self.folder / DETAILS, object)

    def rejected(self) -> list[Entry]:
        """Read the replies that gave no value, in the order of their places."""
        failed = (entry for entry in Journal(self.folder) if entry.reply and entry.failure)
        return sorted(failed, key=lambda entry: [part.zfill(8) for part in entry.place.split("/")])

    def uses_any(self, models: Iterable[str]) -> bool:
        """Tell whether the run has one of `models`, by spec or label, or has no model."""
        names = {name for own in self.manifest.models.values() for name in own.names}
        return not names or not names.isdisjoint(models)


def open_run(folder: Path) -> StoredRun:
    """A run that can't be read has the status `damaged`, so that it stops no other."""
    try:
        manifest = read_manifest(folder)
    except StoreError as error:
        manifest = Manifest(FORMAT, folder.name, "", "", "", 0, {}, {}, {}, {}, {}, "", "")
        return StoredRun(folder, manifest, _damaged(error))
    return StoredRun(folder, manifest, read_result(folder))


def _damaged(error: StoreError) -> Result:
    reason = f"{error.cause} {REBUILD}" if isinstance(error, ReadError) else str(error)
    return Result("damaged", reason)


def read_id(folder: Path) -> str:
    try:
        return read_json(folder / MANIFEST, _Head).id or folder.name
    except StoreError:
        return folder.name


def read_manifest(folder: Path) -> Manifest:
    if (version := read_json(folder / MANIFEST, _Head).format) > FORMAT:
        raise StoreError(f"{folder} has results format {version}. Upgrade vmlbench to open it.")
    return read_json(folder / MANIFEST, Manifest)


def read_result(folder: Path) -> Result:
    """Read how a run stands, and see that the files which a report will need are whole."""
    result = Result("incomplete", "It was stopped, or it is still running.")
    try:
        if (folder / RESULT).exists():
            result = read_json(folder / RESULT, Result)
        if result.status == "complete":
            _check_details(folder)
    except ReadError as error:
        result = _damaged(error)
    try:
        if result.status != "complete" or (folder / "journal.jsonl").exists():
            Journal(folder)
        elif (journal := folder / "journal.jsonl.gz").exists():
            with reading(journal):  # Much quicker than the entries' checksums.
                json.Decoder(Raw).decode_lines(read_bytes(journal))
    except StoreError as error:
        return Result("damaged", str(error))
    return result


def _check_details(folder: Path) -> None:
    """Details that the method didn't write may have a shape that no table or figure can draw."""
    if file_digest(folder / DETAILS) != read_json(folder / CHECKSUMS, _Files).files.get(DETAILS):
        raise ReadError(f"{folder / DETAILS} was changed after it was written.")


def write_result(folder: Path, result: Result, details: object = None) -> None:
    """Write the result last, so that a complete run has all its files."""
    if result.status == "complete":
        write_json(folder / DETAILS, details)
        names = (name for name in (MANIFEST, DETAILS, PREDICTIONS) if (folder / name).exists())
        files = {name: file_digest(folder / name) for name in names}
        files[RESULT] = digest(json.decode(json.encode(result)))
        entries = {entry.place: entry.check for entry in Journal(folder)}
        write_json(folder / CHECKSUMS, Checksums(files, dict(sorted(entries.items()))))
    write_json(folder / RESULT, result)


def file_digest(path: Path) -> str:
    """Digest a file's JSON, whatever its spacing and line ends."""
    return digest(read_json(path, object))


def supersede(folder: Path) -> None:
    """Keep a copy of a run that is about to take another course, and mark it incomplete."""
    with writing(folder):
        shutil.copytree(folder, _place_aside(folder))
        for name in (CHECKSUMS, RESULT):
            (folder / name).unlink(missing_ok=True)


def set_aside(folder: Path) -> Path:
    """Move a run to where no command looks for it."""
    with writing(folder):
        (folder.parent / SUPERSEDED).mkdir(exist_ok=True)
        return folder.rename(_place_aside(folder))


def _place_aside(folder: Path) -> Path:
    places = (folder.parent / SUPERSEDED / f"{folder.name}-{n}" for n in count(1))
    return next(place for place in places if not place.exists())


def load_runs(results: Path) -> list[StoredRun]:
    """Open every run in a results folder, in the order of their ids."""
    return distinct(map(open_run, run_folders(results)))


def distinct(runs: Iterable[StoredRun]) -> list[StoredRun]:
    copies = defaultdict(list)
    for run in runs:
        copies[run.id].append(run)
    return [best_first(copies[run_id])[0] for run_id in sorted(copies)]


def best_first(copies: list[StoredRun]) -> list[StoredRun]:
    """Order the copies of one run. For every command the first stands for it, wherever it lies."""
    return sorted(copies, key=_progress, reverse=True) if len(copies) > 1 else copies


def _progress(run: StoredRun) -> tuple[object, ...]:
    result = run.result
    try:
        done = len(result.tests) if run.complete else sum(1 for _ in Journal(run.folder))
    except StoreError:
        done = -1
    ties = run.manifest.created, result.seconds, digest(result)
    return run.complete, run.has_manifest, done, *ties


def find_run(results: Path, name: str) -> StoredRun:
    """Open the run that has `name` as its folder, its id or a part of its id."""
    if (Path(name) / MANIFEST).exists():
        return open_run(Path(name))
    ids = {folder: read_id(folder) for folder in run_folders(results)}
    fitting = [folder for folder in ids if name == ids[folder]]
    runs = distinct(map(open_run, fitting or [folder for folder in ids if name in ids[folder]]))
    if not runs:
        raise unknown("run", name, ids.values())
    if len(runs) > 1:
        lines = "".join(f"\n  {run.id}  {run.model}  {run.variant}" for run in runs[:10])
        raise UsageError(f"{name!r} fits {len(runs)} runs. Name one, such as:{lines}")
    return runs[0]


def run_folders(results: Path) -> list[Path]:
    if not (folders := list(runs_under(results))):
        raise UsageError(f"{results} holds no runs. Name a folder that does with --results.")
    return folders


def runs_under(parent: Path, depth: int = 3) -> Iterator[Path]:
    """Yield the folders of runs, also those of a results folder that was copied into this one."""
    for folder in sorted(parent.glob("[!.]*/")):
        if any((folder / name).exists() for name in (MANIFEST, CHECKSUMS)):
            yield folder
        elif depth > 1 and folder.name != SUPERSEDED:
            yield from runs_under(folder, depth - 1)
