"""What one machine keeps beside the results: locks, and which runs its code has gone through."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

import vmlbench
from vmlbench.errors import UsageError
from vmlbench.runner.plan import PlannedRun
from vmlbench.store.files import writing
from vmlbench.store.runs import MANIFEST
from vmlbench.support.hashing import digest


class Workspace:
    def __init__(self, results: Path) -> None:
        if any(path.is_file() for path in (results, *results.parents)):
            raise UsageError(f"{results} is a file, or lies in one. Name a folder with --results.")
        self.results = results
        self._local = results / ".local"
        sources = sorted(Path(vmlbench.__file__).parent.rglob("*.py"))
        self._code = digest([source.read_bytes() for source in sources])

    def prepare(self) -> None:
        with writing(self._local):
            self._local.mkdir(parents=True, exist_ok=True)
            (self._local / ".gitignore").write_text("*\n", encoding="utf-8")

    def folder(self, run: PlannedRun) -> Path:
        return self.results / run.manifest.id

    def is_current(self, run: PlannedRun) -> bool:
        """Tell whether today's parsers are known to read the run's replies as they were read."""
        return self._stamp(run).exists() and (self.folder(run) / MANIFEST).exists()

    def mark_current(self, run: PlannedRun) -> None:
        with writing(self._local):
            self._stamp(run).touch()

    def _stamp(self, run: PlannedRun) -> Path:
        return self._local / f"{run.manifest.id}.{self._code}"

    def try_lock(self, run: PlannedRun) -> BaseFileLock | None:
        """Take the run, unless another process has it. A killed process holds no lock."""
        lock = FileLock(self._local / f"{run.manifest.id}.lock", blocking=False)
        with writing(self._local):
            try:
                lock.acquire()
            except Timeout:
                return None
        return lock
