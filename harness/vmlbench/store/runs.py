"""A folder for each run, and reading them back."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import Struct

from vmlbench.errors import StoreError, UsageError, unknown
from vmlbench.store.files import read_json, write_json
from vmlbench.store.records import FORMAT, Manifest, Result, models_label, settings_label

MANIFEST, RESULT, DETAILS = "manifest.json", "result.json", "details.json.gz"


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
        return models_label({role: model.spec for role, model in self.manifest.models.items()})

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
        names = {name for own in self.manifest.models.values() for name in (own.spec, own.label)}
        return not names or not names.isdisjoint(models)


def open_run(folder: Path) -> StoredRun:
    if (version := read_json(folder / MANIFEST, _Versioned).format) > FORMAT:
        raise StoreError(f"{folder} has results format {version}. Upgrade vmlbench to open it.")
    return StoredRun(folder, read_json(folder / MANIFEST, Manifest), read_result(folder))


def read_result(folder: Path) -> Result:
    if (folder / RESULT).exists():
        return read_json(folder / RESULT, Result)
    return Result("incomplete", "It was stopped, or it is still running.")


def write_result(folder: Path, result: Result, details: object = None) -> None:
    if details is not None:
        write_json(folder / DETAILS, details)
    write_json(folder / RESULT, result)


def supersede(folder: Path) -> None:
    """Keep a copy of a run that is about to take another course, and mark it incomplete."""
    copies = (folder.parent / "superseded" / f"{folder.name}-{n}" for n in count(1))
    shutil.copytree(folder, next(copy for copy in copies if not copy.exists()))
    (folder / RESULT).unlink(missing_ok=True)


def load_runs(results: Path) -> list[StoredRun]:
    """Open every run in a results folder, in the order of their ids."""
    runs = {run.id: run for run in sorted(map(open_run, _folders(results)), key=_progress)}
    return [runs[run_id] for run_id in sorted(runs)]


def find_run(results: Path, name: str) -> StoredRun:
    """Open the run that has `name` as its folder, its id or a part of its id."""
    if (Path(name) / MANIFEST).exists():
        return open_run(Path(name))
    folders = {folder.name: folder for folder in _folders(results)}
    matches = [name] if name in folders else [run_id for run_id in folders if name in run_id]
    if not matches:
        raise unknown("run", name, folders)
    if len(matches) > 1:
        raise UsageError(f"{name!r} fits {len(matches)} runs. Name one, such as {matches[0]}.")
    return open_run(folders[matches[0]])


def _folders(results: Path) -> list[Path]:
    folders = sorted(path.parent for path in results.glob(f"*/{MANIFEST}"))
    if not folders:
        raise UsageError(f"{results} holds no runs. Name a folder that does with --results.")
    return folders


def _progress(run: StoredRun) -> tuple[bool, int]:
    """Order the copies of one run, so that the fullest stands for it."""
    return run.complete, len(run.result.tests)
