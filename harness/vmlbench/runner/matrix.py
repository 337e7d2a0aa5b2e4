"""The runs that one call of a `Runner` names: estimating them, or finishing them."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from rich.console import Console

from vmlbench.analysis.board import Board
from vmlbench.analysis.gaps import Paths
from vmlbench.backends.budget import Budget
from vmlbench.events import Callback
from vmlbench.own.model_notes import with_model_notes
from vmlbench.reporting.displays import Tables
from vmlbench.reporting.outline import suite_page
from vmlbench.reporting.run_view import Run
from vmlbench.runner.estimate import estimate, estimate_table
from vmlbench.runner.execute import Executor
from vmlbench.runner.forecast import Forecast
from vmlbench.runner.job import Job
from vmlbench.runner.notices import say, tell_reasons
from vmlbench.runner.progress import Progress
from vmlbench.runner.schedule import Scheduler
from vmlbench.runner.summary import RunSummary
from vmlbench.runner.workspace import Workspace
from vmlbench.store.records import Result
from vmlbench.store.runs import MANIFEST, StoredRun, open_run
from vmlbench.suite import Arm, Suite
from vmlbench.support.sync import LoopThread


@dataclass(frozen=True)
class Matrix:
    jobs: Sequence[Job]
    workspace: Workspace
    console: Console

    def estimate(self) -> RunSummary:
        tell_reasons(self.console, "held up", (job.fault for job in self.jobs))
        rows = estimate(self.jobs)
        return RunSummary([], Tables([estimate_table(rows, self.jobs)]), estimates=rows)

    def finish(self, loop: LoopThread, budget: Budget, send: Callback, ray: str | None) -> int:
        """Do what is left of the jobs. Return how many calls that took."""
        jobs, console = self.jobs, self.console
        if found := sum(job.is_complete for job in jobs):
            say(
                console,
                f"Found {found} of {len(jobs)} runs complete in {self.workspace.results}. "
                "To run some afresh, use `vmlbench redo`, or name another folder with --results.",
            )
        pending = []
        for job in jobs:
            if job.fault or job.is_complete:
                send(job.ending)
            else:
                pending.append(job)
        progress = Progress(pending, console)
        gateways = {gateway for job in pending for gateway in job.gateways.values()}
        executor = Executor(gateways, progress, Forecast(budget), send)
        with ExitStack() as stack:
            stack.enter_context(budget.ledger.paying())
            work = Scheduler(executor, self.workspace, pending).run_all
            if ray is not None and pending:
                from vmlbench.runner.cluster.connection import connected

                stack.enter_context(connected(ray))
                from vmlbench.runner.cluster.spread import spread

                work = partial(spread, work, gateways, partial(say, console))
            stack.enter_context(progress.showing())
            loop.wait_for(work(), partial(say, console, "Stopping. Every reply so far is kept."))
        for spec, names in progress.left_out.items():
            if names:
                say(console, f"Left out, as {spec} doesn't take it: {', '.join(sorted(names))}.")
        return progress.calls

    def summary(
        self,
        suites: Sequence[Suite],
        specs: Collection[str],
        seeds: int | None,
        calls: int,
        paths: Paths,
    ) -> RunSummary:
        jobs, console = self.jobs, self.console
        arms = [arm for suite in suites for arm in suite.arms]
        stored, paths = with_model_notes([*map(_stored, jobs), *self._beside(arms, specs)], paths)
        refused = (job for job in jobs if job.result.status == "skipped" and not job.skip_reason)
        tell_reasons(console, "skipped", (job.result.reason for job in refused if not job.fault))
        reason = tell_reasons(console, "incomplete", (job.fault for job in jobs), "red")
        board = Board(stored, arms, seeds, paths)
        pages = [suite_page(suite, board) for suite in suites]
        tables = Tables.beside(pages, (table for page in pages for table in page.tables))
        metrics = {arm.task.name: arm.task.metric for arm in arms}
        runs = []
        for job, run in zip(jobs, stored[: len(jobs)], strict=True):
            metric = replace(metrics[run.manifest.task], compute=None)  # So that it pickles.
            runs.append(Run(run.folder, run.manifest, run.result, job.run.method, metric))
        return RunSummary(runs, tables, calls, reason)

    def _beside(self, arms: Sequence[Arm], specs: Collection[str]) -> list[StoredRun]:
        """List what these models have already run of the tasks and methods that were left out."""
        asked = {(job.run.manifest.task, job.run.manifest.method) for job in self.jobs}
        left_out = {(arm.task.name, arm.method.name) for arm in arms} - asked
        return [
            run
            for run in self.workspace.complete_runs(left_out)
            if all(model.spec in specs for model in run.manifest.models.values())
        ]


def _stored(job: Job) -> StoredRun:
    """Open a run. One that never started, or is damaged, is given as it was planned."""
    if (job.folder / MANIFEST).exists() and not job.damaged:
        return open_run(job.folder)
    result = Result("damaged" if job.damaged else "incomplete", job.fault)
    return StoredRun(job.folder, job.run.manifest, result)
