"""What one machine keeps beside the results: locks, and which runs its code has gone through."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from filelock import FileLock, Timeout

import vmlbench
from vmlbench.hashing import digest
from vmlbench.runner.plan import PlannedRun
from vmlbench.store.files import writing
from vmlbench.store.runs import read_result


class Workspace:
    def __init__(self, results: Path) -> None:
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

    def is_complete(self, run: PlannedRun) -> bool:
        result = read_result(self.folder(run))
        return result.status == "complete" and run.tests.issubset(result.tests)

    def is_current(self, run: PlannedRun) -> bool:
        """Tell whether a run is complete, and today's parsers are known to read it alike."""
        return self._stamp(run).exists() and self.is_complete(run)

    def mark_current(self, run: PlannedRun) -> None:
        with writing(self._local):
            self._stamp(run).touch()

    def _stamp(self, run: PlannedRun) -> Path:
        return self._local / f"{run.manifest.id}.{self._code}"

    @asynccontextmanager
    async def lock(self, run: PlannedRun) -> AsyncIterator[None]:
        """Wait until no other process has the run. A killed process holds no lock."""
        lock = FileLock(self._local / f"{run.manifest.id}.lock", blocking=False)
        while not lock.is_locked:
            with writing(self._local):
                try:
                    lock.acquire()
                except Timeout:
                    await asyncio.sleep(0.1)
        try:
            yield
        finally:
            lock.release()
