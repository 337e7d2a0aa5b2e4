"""`vmlbench run`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from vmlbench.analysis.board import Board
from vmlbench.api.selecting import listed
from vmlbench.backends.gateway import Gateway
from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.backends.spec import resolve_backends
from vmlbench.errors import StoreError, UsageError
from vmlbench.own.request import read_request
from vmlbench.prompts import PromptLibrary
from vmlbench.registry import Registry
from vmlbench.reporting.suite_tables import draw_tables
from vmlbench.reporting.table import Table
from vmlbench.reporting.terminal import open_console
from vmlbench.reporting.text import printable
from vmlbench.runner.consent import checked_budget, get_consent
from vmlbench.runner.estimate import Estimate, estimate, estimate_table
from vmlbench.runner.execute import Executor
from vmlbench.runner.forecast import Forecast
from vmlbench.runner.job import Job
from vmlbench.runner.plan import Selection, plan
from vmlbench.runner.progress import Progress
from vmlbench.runner.schedule import Scheduler
from vmlbench.runner.workspace import Workspace
from vmlbench.store.records import Result
from vmlbench.store.runs import MANIFEST, StoredRun, open_run
from vmlbench.suite import Suite
from vmlbench.support.sync import wait_for

MOST_REASONS = 10  # That are printed. The rest are in the results.


@dataclass(frozen=True)
class RunSummary:
    runs: list[StoredRun]
    tables: list[Table]  # The suites', or in a dry run the estimate's.
    calls: int = 0  # Made by this invocation.
    reason: str = ""  # The most common reason for which a run was left unfinished.
    estimates: list[Estimate] = field(default_factory=list)  # Of a dry run, for each model.

    @property
    def complete(self) -> bool:
        return not self.reason


def run(
    *suites: str | Path | Suite,
    model: str | Sequence[str] = (),
    optimizer: str | None = None,
    target: str | None = None,
    prior: str | None = None,
    task: str | Sequence[str] = (),
    method: str | Sequence[str] = (),
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    curves: bool = False,
    results: str | Path = "results",
    models_file: str | Path | None = None,
    prompts: str | Path | None = None,
    data_dir: str | Path | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    max_calls: int | None = None,
    ray: str | None = None,
    dry_run: bool = False,
    quiet: bool = False,
) -> RunSummary:
    """Run suites, or resume them, and return their runs and tables.

    The arguments are the options of `vmlbench run`, with `settings` for `--set`. `quiet` turns off
    progress and notices.
    """
    if concurrency is not None and concurrency < 1:
        raise UsageError(f"--concurrency must be 1 or more, not {concurrency}.")
    budget, workspace = checked_budget(max_cost, max_calls), Workspace(Path(results))
    registry, console = Registry.installed(), open_console(stderr=True)
    console.quiet = quiet
    settings = {**(settings or {}), **({} if prior is None else {"prior": prior})}
    asked = read_request(suites, registry, target, settings, listed(method), workspace.results)
    for note in asked.notes:
        _say(console, note)

    specs = listed(model) or asked.models or [DEFAULT_MODEL]
    optimizer = optimizer or asked.optimizer
    backends = resolve_backends(
        [*specs, *filter(None, [optimizer])],
        registry.backends,
        _path(models_file or asked.models_file),
    )
    casts = [
        {"learner": backends[spec], "optimizer": backends[optimizer or spec]} for spec in specs
    ]
    selection = Selection(
        listed(task), listed(method), seeds, asked.settings, curves, _path(data_dir)
    )
    library = PromptLibrary(registry.prompts, _path(prompts or asked.prompts))
    planned = plan(asked.suites, casts, selection, library)
    gateways = {backend: Gateway(backend, concurrency, budget) for backend in backends.values()}
    jobs = [
        Job.open(each, {role: gateways[its] for role, its in each.backends.items()}, workspace)
        for each in planned
    ]
    # A table's methods are there to be compared, so none is left out.
    if target is not None and (unfit := next((job for job in jobs if job.skip_reason), None)):
        cause = f"{unfit.run.manifest.method} can't run on {unfit.skip_reason}"
        raise UsageError(f"{cause} Or choose methods with --method.")
    _tell_reasons(console, "skipped", [job.skip_reason for job in jobs])
    if dry_run:
        _tell_reasons(console, "damaged", [job.fault for job in jobs])
        rows = estimate(jobs)
        return RunSummary([], [estimate_table(rows, jobs)], estimates=rows)

    get_consent(jobs, budget, console)
    workspace.prepare()
    asked.save(workspace.results)
    calls = _finish(jobs, workspace, Forecast(budget, jobs), console, ray)
    stored = [_stored(job, workspace) for job in jobs]
    refused = (job for job in jobs if job.result.status == "skipped" and not job.skip_reason)
    _tell_reasons(console, "skipped", [job.result.reason for job in refused if not job.fault])
    reason = _tell_reasons(console, "incomplete", [job.fault for job in jobs], style="red")
    board = Board(stored, [arm for suite in asked.suites for arm in suite.arms], seeds)
    tables = [table for suite in asked.suites for table in draw_tables(suite, board)]
    return RunSummary(stored, tables, calls, reason)


def _finish(
    jobs: Sequence[Job],
    workspace: Workspace,
    forecast: Forecast,
    console: Console,
    ray: str | None,
) -> int:
    """Do what is left of the jobs. Return how many calls that took."""
    if found := sum(job.is_complete for job in jobs):
        _say(
            console,
            f"Found {found} of {len(jobs)} runs complete in {workspace.results}. "
            "To run them afresh, name another folder with --results.",
        )
    pending = [
        job
        for job in jobs
        if not (job.fault or (job.is_complete and workspace.is_current(job.run)))
    ]
    progress = Progress(pending, console)
    gateways = {gateway for job in pending for gateway in job.gateways.values()}
    scheduler = Scheduler(Executor(workspace, gateways, progress, forecast), pending)
    with ExitStack() as stack:
        work = scheduler.run_all
        if ray is not None and pending:
            from vmlbench.runner.cluster.connection import connected

            stack.enter_context(connected(ray))
            from vmlbench.runner.cluster.spread import spread

            work = partial(spread, work, gateways, partial(_say, console))
        stack.enter_context(progress.showing())
        wait_for(work(), lambda: _say(console, "Stopping. Every reply so far is kept."))
    for spec, names in progress.left_out.items():
        if names:
            _say(console, f"Left out, as {spec} doesn't take it: {', '.join(sorted(names))}.")
    return progress.calls


def _stored(job: Job, workspace: Workspace) -> StoredRun:
    """Open a run. One that never started, or is damaged, is given as incomplete."""
    folder = workspace.folder(job.run)
    try:
        if (folder / MANIFEST).exists() and not job.damaged:
            return open_run(folder)
    except StoreError as error:
        job.fault = str(error)
    return StoredRun(folder, job.run.manifest, Result("incomplete", job.fault))


def _tell_reasons(
    console: Console, state: str, reasons: list[str], style: str | None = None
) -> str:
    """Print how many runs share each reason, and return the most common one."""
    counts = Counter(filter(None, reasons)).most_common()
    for reason, count in counts[:MOST_REASONS]:
        _say(console, f"{count} {'run' if count == 1 else 'runs'} {state}: {reason}", style)
    if rest := sum(count for _, count in counts[MOST_REASONS:]):
        _say(console, f"{rest} more {state}. Each run's result.json has its reason.", style)
    return counts[0][0] if counts else ""


def _say(console: Console, text: str, style: str | None = None) -> None:
    console.print(printable(text), style=style, soft_wrap=True)


def _path(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path)
