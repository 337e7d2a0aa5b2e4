"""Taking one run through its journal to its result."""

import asyncio
import math
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from vmlbench.backends.base import CapabilityError
from vmlbench.backends.budget import BudgetError, Caller
from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Reply, Request
from vmlbench.context import RESCORED, Context
from vmlbench.errors import DivergenceError, ServiceError, StoreError
from vmlbench.events import Callback, Event
from vmlbench.learning.dataset import SCORED_TESTS
from vmlbench.method import Outcome
from vmlbench.methods.budgeted_run import run_method
from vmlbench.runner.budgeting import billing
from vmlbench.runner.forecast import Forecast
from vmlbench.runner.job import Job
from vmlbench.runner.predictions import keep_predictions
from vmlbench.runner.progress import Progress
from vmlbench.runner.reconciling import write_off
from vmlbench.runner.resuming import DIVERGED
from vmlbench.store.files import WriteError, write_json
from vmlbench.store.journal import Entry, Journal
from vmlbench.store.records import Result, Status, spending_by_role
from vmlbench.store.runs import MANIFEST, open_run, read_result, supersede, write_result
from vmlbench.support.first_alone import FirstAlone

INTERRUPTED = "It was interrupted."


class _WatchedJournal(Journal):
    """Tells the executor of each new entry, and at once of one that can't be kept."""

    def __init__(self, executor: "Executor", job: Job) -> None:
        super().__init__(job.folder)
        self._executor, self._job = executor, job

    def append(self, entry: Entry) -> None:
        stored = self.get(entry.place)
        try:
            super().append(entry)
        except WriteError as error:
            self._executor.halt(error)
            raise
        if not stored or stored.request != entry.request:
            self._job.answered.update(self._job.counted([entry]))
            self._executor.forecast.observe(self._job, entry)


class _Role:
    """A run's calls to one model. They all have one version, or no more are sent."""

    def __init__(self, job: Job, role: str, journal: Journal) -> None:
        self.gateway, self._caller = job.gateways[role], Caller(job.id, role)
        replies = (entry.reply for entry in journal if entry.reply and entry.role == role)
        self._version = next((reply.version for reply in replies if reply.version), "")
        # It may have changed since the last start, and one call is enough to tell.
        may_differ = bool(self._version) and not self.gateway.profile.in_process
        self._first_alone = FirstAlone(needed=may_differ)

    async def complete(self, request: Request) -> Reply:
        async with self._first_alone.turn():
            reply = await self.gateway.complete(request, self._caller)
            self._version = self._version or reply.version
            if reply.version not in (self._version, ""):
                self._caller.closed = (
                    f"Its version changed from {self._version} to {reply.version} in the middle "
                    "of a run. Bring the old one back, or start afresh: "
                    "`vmlbench redo --status incomplete` sets such runs aside."
                )
                raise ServiceError(f"{self.gateway.model.spec}: {self._caller.closed}")
        return reply


class Executor:
    def __init__(
        self, gateways: Collection[Gateway], progress: Progress, forecast: Forecast, send: Callback
    ) -> None:
        self.gateways, self.progress, self.forecast = gateways, progress, forecast
        self._to_callbacks = send
        self.write_error: WriteError | None = None
        self._out_of_budget = ""

    def send(self, event: Event) -> None:
        self.progress.take(event)
        self._to_callbacks(event)

    def halt(self, error: WriteError) -> None:
        """Start no more runs or calls, since their replies could not be kept."""
        self.write_error = self.write_error or error
        for gateway in self.gateways:
            gateway.stop(str(error))

    def hopeless(self, job: Job) -> bool:
        """Give up on a run, before it starts, if it needs calls that can't be made."""
        reasons = [str(self.write_error or "")]
        for role, _, _ in job.left():
            gateway = job.gateways[role]
            if gateway.stop_reason:
                reasons.append(f"{gateway.model.spec}: {gateway.stop_reason}")
        # A run that has started goes on to its next call, so that its result has all its cost.
        if self._out_of_budget and self.forecast.is_charged(job) and not job.folder.exists():
            reasons.append(self._out_of_budget)
        if reason := next(filter(None, reasons), ""):
            job.fault = reason
            self._ended(job)
        return bool(reason)

    async def execute(self, job: Job) -> None:
        """Do a run whose lock is held. A fault of its own ends up in `job.fault`."""
        try:
            if (stored := open_run(job.folder)).has_manifest:
                job.refresh(stored.result)  # Another process may have finished it.
            if not job.is_complete:
                await self._execute(job)
        except WriteError as error:
            self.halt(error)
        except StoreError as error:
            job.fault, job.damaged = str(error), True
        finally:
            self._ended(job)

    def _ended(self, job: Job) -> None:
        self.progress.ended(job)
        self.send(job.ending)

    async def _execute(self, job: Job) -> None:
        run, folder, manifest = job.run, job.folder, job.run.manifest
        journal = _WatchedJournal(self, job)
        write_off(job, journal, self.forecast.budget)  # What was in flight at a kill.
        if not open_run(folder).has_manifest:
            write_json(folder / MANIFEST, manifest)
        if job.skip_reason:
            return self._leave(job, journal, "skipped", job.skip_reason)
        if job.rescores:
            supersede(folder)
            journal.append(Entry(RESCORED, ""))
        else:
            job.answered |= job.counted(journal)
        roles = {role: _Role(job, role, journal) for role in job.gateways}
        context = Context(
            run.data,
            manifest.seed,
            run.tests,
            manifest.templates,
            journal,
            partial(self._call, job, roles),
            manifest.id,
            self.send,
            rescoring=job.rescores,
        )
        SCORED_TESTS.set({})
        try:
            outcome = await run_method(run.method, context, billing(run.method, run.backends))
        except CapabilityError as error:
            remedy = "If that is so, state its capabilities or max_images in a --models file."
            return self._leave(job, journal, "skipped", f"{error} {remedy}")
        except (ServiceError, DivergenceError) as error:
            job.fault = str(error) if isinstance(error, ServiceError) else DIVERGED
            return self._leave(job, journal, "incomplete", job.fault)
        except asyncio.CancelledError:
            with suppress(StoreError):
                self._leave(job, journal, "incomplete", INTERRUPTED)
            raise
        self._write_off(job, journal)
        journal.compress()
        keep_predictions(folder, outcome, SCORED_TESTS.get())
        job.result, job.rescores = _completed(outcome, run.tests, journal), False
        return write_result(folder, job.result, outcome.details)

    async def _call(self, job: Job, roles: dict[str, _Role], role: str, request: Request) -> Reply:
        await job.may_call.wait()
        try:
            reply = await roles[role].complete(request)
        except BudgetError:
            self._out_of_budget = self._out_of_budget or self.forecast.explain()
            raise ServiceError(self._out_of_budget) from None
        self.progress.called(job.gateways[role], reply)
        return reply

    def _write_off(self, job: Job, journal: Journal) -> None:
        losses = write_off(job, journal, self.forecast.budget)
        if not job.rescores:  # The replies that it replaced were paid for by earlier commands.
            self.progress.lost = sum(losses, self.progress.lost)

    def _leave(self, job: Job, journal: Journal, status: Status, reason: str) -> None:
        self._write_off(job, journal)
        stored = read_result(job.folder)
        if stored.status == "complete":  # A failed extra test takes nothing away.
            job.fault = reason
            return
        job.result = Result(status, reason, {}, (), spending_by_role(journal), journal.seconds)
        if job.result != stored:
            write_result(job.folder, job.result)


def _completed(outcome: Outcome, tests: frozenset[str], journal: Journal) -> Result:
    overflowed = [name for name, value in outcome.metrics.items() if not math.isfinite(value)]
    return Result(
        "complete",
        reason=f"No finite value: {', '.join(overflowed)}." if overflowed else "",
        metrics={**outcome.metrics, **dict.fromkeys(overflowed)},
        tests=tuple(sorted(tests)),
        spending=spending_by_role(journal),
        seconds=journal.seconds,
    )
