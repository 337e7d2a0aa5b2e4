"""A results folder as one command uses it: finding a planned run's folder, and locking it."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from vmlbench.errors import StoreError, UsageError
from vmlbench.own.stored import OwnFolder
from vmlbench.store.files import writing
from vmlbench.store.identity import Settings, agrees, id_start
from vmlbench.store.records import Manifest
from vmlbench.store.runs import (
    StoredRun,
    best_first,
    distinct,
    open_run,
    read_id,
    read_manifest,
    runs_under,
)

LOCAL = ".local"  # Locks and the ledger, which stay out of version control.


class Workspace:
    def __init__(self, results: Path) -> None:
        if any(path.is_file() for path in (results, *results.parents)):
            raise UsageError(f"{results} is a file, or lies in one. Name a folder with --results.")
        self.results = results
        self._locks = results / LOCAL
        self._manifest = cache(read_manifest)

    def prepare(self) -> None:
        for folder in {self._locks, OwnFolder.results_around(self.results) / LOCAL}:
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / ".gitignore").write_text("*\n", encoding="utf-8")

    def copies(self, planned: Manifest, earlier: Settings) -> list[StoredRun]:
        """List the stored runs that agree with `planned`, the best first.

        One that was made with fewer settings, or in format 1, has another id.
        """
        folders = [
            folder
            for folder, run_id in self._folders[id_start(planned)].items()
            if run_id == planned.id or self._agrees(folder, planned, earlier)
        ]
        return best_first(list(map(open_run, folders)))

    def complete_runs(self, kinds: Collection[tuple[str, str]]) -> list[StoredRun]:
        """List the complete runs of these tasks, each with its method."""
        names = {f"{task}-{method}" for task, method in kinds}
        starts = (start for start in self._folders if start.rpartition("-")[0] in names)
        runs = (open_run(folder) for start in starts for folder in self._folders[start])
        return [run for run in distinct(runs) if run.complete]

    def _agrees(self, folder: Path, planned: Manifest, earlier: Settings) -> bool:
        try:
            return agrees(self._manifest(folder), planned, earlier)
        except StoreError:
            return False

    @cached_property
    def _folders(self) -> defaultdict[str, dict[Path, str]]:
        """Each folder with its run's id, by that id without its digest."""
        folders: defaultdict[str, dict[Path, str]] = defaultdict(dict)
        for folder in runs_under(self.results):
            run_id = read_id(folder)
            folders[run_id.rpartition("-")[0]][folder] = run_id
        return folders

    def try_lock(self, folder: Path) -> BaseFileLock | None:
        """Take a run, unless another process has it. A killed process holds no lock."""
        lock = FileLock(self._locks / f"{folder.name}.lock", blocking=False)
        with writing(self._locks):
            try:
                lock.acquire()
            except Timeout:
                return None
        return lock
