"""Running planned runs side by side, each through its journal."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from vmlbench.backends.base import Backend
from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Reply, Request
from vmlbench.context import Context, gather
from vmlbench.errors import ServiceError
from vmlbench.method import Outcome
from vmlbench.runner.plan import PlannedRun
from vmlbench.runner.progress import Progress
from vmlbench.runner.workspace import Workspace
from vmlbench.store.files import write_json
from vmlbench.store.journal import Journal
from vmlbench.store.records import Result, spending_by_role
from vmlbench.store.runs import MANIFEST, read_result, supersede, write_result

RUNS_AT_ONCE = 100  # For each model. It bounds memory and open files.


class Runner:
    def __init__(self, workspace: Workspace, progress: Progress, concurrency: int | None) -> None:
        self.workspace, self.progress, self.concurrency = workspace, progress, concurrency
        self.gateways: dict[Backend, Gateway] = {}

    async def run_all(self, runs: Sequence[PlannedRun]) -> None:
        for backend in {backend for run in runs for backend in run.backends.values()}:
            self.gateways[backend] = Gateway(backend, self.concurrency)
        lanes: defaultdict[frozenset[Backend], asyncio.Semaphore]
        lanes = defaultdict(lambda: asyncio.Semaphore(RUNS_AT_ONCE))

        async def run_in_turn(run: PlannedRun) -> None:
            async with lanes[frozenset(run.backends.values())], self.workspace.lock(run):
                if not self.workspace.is_current(run):  # Another process may have done it.
                    await self.run_one(run)
            self.progress.finished(run)

        try:
            await gather(map(run_in_turn, runs))
        finally:
            await gather(gateway.close() for gateway in self.gateways.values())

    async def run_one(self, run: PlannedRun) -> None:
        folder = self.workspace.folder(run)
        if not (folder / MANIFEST).exists():
            write_json(folder / MANIFEST, run.manifest)
        journal = Journal(folder, before_change=partial(supersede, folder))
        self.progress.resumed(run, journal)
        tests = run.tests | set(read_result(folder).tests)

        async def call(role: str, request: Request) -> Reply:
            reply = await self.gateways[run.backends[role]].complete(request)
            self.progress.called(run, reply)
            return reply

        context = Context(run.data, run.manifest.seed, tests, run.manifest.templates, journal, call)
        try:
            outcome = await run.method.run(context)
        except ServiceError as error:
            self.progress.failed(run, str(error))
            if read_result(folder).status != "complete":  # A failed extra test takes nothing away.
                spending = spending_by_role(journal)
                result = Result("incomplete", str(error), {}, (), spending, journal.seconds)
                write_result(folder, result)
            return
        journal.compress()
        result = _complete(outcome, tests, journal)
        if result != read_result(folder):
            write_result(folder, result, outcome.details)
        self.workspace.mark_current(run)


def _complete(outcome: Outcome, tests: frozenset[str], journal: Journal) -> Result:
    overflowed = [name for name, value in outcome.metrics.items() if not math.isfinite(value)]
    return Result(
        "complete",
        reason=f"Too large to store: {', '.join(overflowed)}." if overflowed else "",
        metrics={**outcome.metrics, **dict.fromkeys(overflowed)},
        tests=tuple(sorted(tests)),
        spending=spending_by_role(journal),
        seconds=journal.seconds,
    )
