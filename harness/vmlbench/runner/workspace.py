"""A results folder as one command uses it: finding a planned run's folder, and locking it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from vmlbench.errors import StoreError, UsageError
from vmlbench.runner.plan import PlannedRun
from vmlbench.store.files import writing
from vmlbench.store.identity import agrees, id_start
from vmlbench.store.records import Manifest
from vmlbench.store.runs import read_manifest


class Workspace:
    def __init__(self, results: Path) -> None:
        if any(path.is_file() for path in (results, *results.parents)):
            raise UsageError(f"{results} is a file, or lies in one. Name a folder with --results.")
        self.results = results
        self._locks = results / ".local"
        self._manifest = cache(read_manifest)

    def prepare(self) -> None:
        with writing(self._locks):
            self._locks.mkdir(parents=True, exist_ok=True)
            (self._locks / ".gitignore").write_text("*\n", encoding="utf-8")

    def under_older_ids(self, run: PlannedRun) -> Iterator[tuple[Path, Manifest]]:
        """Yield the stored runs that agree with `run`, but were made with fewer settings or in
        format 1, so that their id is another."""
        earlier = run.method.earlier_settings()
        for folder in self._folders[id_start(run.manifest)]:
            with suppress(StoreError):
                if agrees(stored := self._manifest(folder), run.manifest, earlier):
                    yield folder, stored

    @cached_property
    def _folders(self) -> defaultdict[str, list[Path]]:
        """The runs' folders, by their ids without the digest."""
        folders = defaultdict(list)
        for folder in sorted(self.results.glob("*/")):
            folders[folder.name.rpartition("-")[0]].append(folder)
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
