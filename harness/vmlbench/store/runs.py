"""A folder for each run, and reading them back."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Struct, json

from vmlbench.errors import StoreError, UsageError, unknown
from vmlbench.store.files import read_json, write_json, writing
from vmlbench.store.journal import Journal
from vmlbench.store.records import FORMAT, Checksums, Manifest, Result, models_label, settings_label
from vmlbench.support.hashing import digest

MANIFEST, RESULT, DETAILS = "manifest.json", "result.json", "details.json.gz"
CHECKSUMS = "checksums.json.gz"
SUPERSEDED = "superseded"


class _Versioned(Struct):
    format: int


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

    def details(self) -> Any:
        """Read the steps and predictions of a complete run."""
        return read_json(self.folder / DETAILS, object)

    def uses_any(self, models: Iterable[str]) -> bool:
        """Tell whether the run has one of `models`, by spec or label, or has no model."""
        names = {name for own in self.manifest.models.values() for name in own.names}
        return not names or not names.isdisjoint(models)


def open_run(folder: Path) -> StoredRun:
    return StoredRun(folder, read_manifest(folder), read_result(folder))


def read_manifest(folder: Path) -> Manifest:
    if (version := read_json(folder / MANIFEST, _Versioned).format) > FORMAT:
        raise StoreError(f"{folder} has results format {version}. Upgrade vmlbench to open it.")
    return read_json(folder / MANIFEST, Manifest)


def read_result(folder: Path) -> Result:
    if (folder / RESULT).exists():
        return read_json(folder / RESULT, Result)
    return Result("incomplete", "It was stopped, or it is still running.")


def write_result(folder: Path, result: Result, details: object = None) -> None:
    """Write the result last, so that a complete run has all its files."""
    if details is not None:
        write_json(folder / DETAILS, details)
        files = {name: file_digest(folder / name) for name in (MANIFEST, DETAILS)}
        files[RESULT] = digest(json.decode(json.encode(result)))
        entries = {entry.place: entry.check for entry in Journal(folder)}
        write_json(folder / CHECKSUMS, Checksums(files, dict(sorted(entries.items()))))
    write_json(folder / RESULT, result)


def file_digest(path: Path) -> str:
    """Digest a file's JSON, whatever its spacing and line ends."""
    return digest(read_json(path, object))


def supersede(folder: Path) -> None:
    """Keep a copy of a run that is about to take another course, and mark it incomplete."""
    copies = (folder.parent / SUPERSEDED / f"{folder.name}-{n}" for n in count(1))
    with writing(folder):
        shutil.copytree(folder, next(copy for copy in copies if not copy.exists()))
        for name in (CHECKSUMS, RESULT):
            (folder / name).unlink(missing_ok=True)


def load_runs(results: Path) -> list[StoredRun]:
    """Open every run in a results folder, in the order of their ids."""
    runs = {run.id: run for run in sorted(map(open_run, run_folders(results)), key=_progress)}
    return [runs[run_id] for run_id in sorted(runs)]


def find_run(results: Path, name: str) -> StoredRun:
    """Open the run that has `name` as its folder, its id or a part of its id."""
    if (Path(name) / MANIFEST).exists():
        return open_run(Path(name))
    runs = {run.id: run for run in load_runs(results)}
    matches = [name] if name in runs else [run_id for run_id in runs if name in run_id]
    if not matches:
        raise unknown("run", name, runs)
    if len(matches) > 1:
        lines = (f"\n  {each}  {runs[each].model}  {runs[each].variant}" for each in matches[:10])
        raise UsageError(f"{name!r} fits {len(matches)} runs. Name one, such as:{''.join(lines)}")
    return runs[matches[0]]


def run_folders(results: Path) -> list[Path]:
    """List the folders of runs, also those of a results folder that was copied into this one."""
    if not (folders := list(_runs_under(results, depth=3))):
        raise UsageError(f"{results} holds no runs. Name a folder that does with --results.")
    return folders


def _runs_under(parent: Path, depth: int) -> Iterator[Path]:
    for folder in sorted(parent.glob("[!.]*/")):
        if (folder / MANIFEST).exists() or (folder / CHECKSUMS).exists():
            yield folder
        elif depth > 1 and folder.name != SUPERSEDED:
            yield from _runs_under(folder, depth - 1)


def _progress(run: StoredRun) -> tuple[bool, int, str]:
    """Order the copies of one run, so that the fullest stands for it wherever they lie."""
    return run.complete, len(run.result.tests), digest(run.result)
