"""What a planned run finds in the results, and what it therefore still has to pay for.

A run that has started is replayed first, so that `run` and `--dry-run` count the same calls.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from vmlbench.backends.base import Backend
from vmlbench.backends.gateway import Gateway
from vmlbench.errors import StoreError
from vmlbench.runner.job import Job
from vmlbench.runner.plan import PlannedRun
from vmlbench.runner.replay import Replay
from vmlbench.runner.workspace import Workspace
from vmlbench.store.records import Result, spending_by_role
from vmlbench.store.runs import REBUILD, StoredRun, read_result

DIVERGED = (
    "Today's method or parser doesn't follow its journal. To go on from where they part, add "
    "--rescore, which --dry-run prices. To start afresh, raise the method's version."
)


async def open_jobs(
    runs: Iterable[PlannedRun],
    gateway: Callable[[Backend], Gateway],
    workspace: Workspace,
    *,
    rescore: bool,
) -> list[Job]:
    jobs = []
    for run in runs:
        gateways = {role: gateway(backend) for role, backend in run.backends.items()}
        jobs.append(Job(run, gateways, workspace.results / run.manifest.id))
        await _look_up(jobs[-1], workspace, rescore)
        await asyncio.sleep(0)  # Ctrl-C takes effect here.
    return jobs


async def _look_up(job: Job, workspace: Workspace, rescore: bool) -> None:
    try:
        job.refresh(await _adopt_stored(job, workspace))
        job.spent = job.result.spending
        if job.folder.exists() and (rescore or not job.is_complete):
            await _rehearse(job, rescore)
    except StoreError as error:
        job.fault, job.damaged = str(error), True


async def _adopt_stored(job: Job, workspace: Workspace) -> Result:
    """Take over the copy that stands for the run, wherever it lies and whatever its id."""
    for stored in workspace.copies(job.run.manifest, job.run.method.earlier_settings()):
        if stored.id == job.run.manifest.id:
            job.folder = stored.folder
            if not (stored.has_manifest or stored.result.reason.endswith(REBUILD)):
                raise StoreError(stored.result.reason)
            return stored.result
        if stored.manifest.framing or await _is_framed_alike(job.run, stored):
            job.folder, job.run = stored.folder, replace(job.run, manifest=stored.manifest)
            return stored.result
    return read_result(job.folder)


async def _is_framed_alike(run: PlannedRun, stored: StoredRun) -> bool:
    """Format 1 stores no framing. The metric shows in its result, and the rest in its requests."""
    metrics = stored.result.metrics
    if metrics and run.manifest.framing["metric"] not in metrics:
        return False
    if not run.manifest.models:
        return True
    replay = Replay(stored.folder, run.manifest, run.data, frozenset())
    await replay.play(run.method)
    return bool(replay.exchanges or not replay.divergence)


async def _rehearse(job: Job, rescore: bool) -> None:
    async def replayed(tests: frozenset[str]) -> Replay:
        replay = Replay(job.folder, run.manifest, run.data, tests, rescoring=rescore)
        await replay.play(run.method)
        return replay

    run, stored = job.run, job.result
    replay = await replayed(run.tests)
    job.spent = spending_by_role(replay.journal)
    changed, scored = bool(replay.divergence), Counter[str]()
    if stored.status == "complete":
        tests = frozenset(stored.tests)
        before = replay if tests == run.tests else await replayed(tests)
        changed |= bool(before.faults(stored.metrics))
        if not before.failure:  # A method that stops itself has made fewer calls than it plans.
            for calls in replace(run, tests=tests).calls:
                scored[calls.role] += calls.count
    if rescore:  # An unfinished run has no score to keep, so it is always read again.
        parted = any(replay.journal.get(place) for place in replay.lacking)
        changed |= bool(replay.reread_places) or parted or stored.status != "complete"
    if changed and not rescore:
        job.fault = DIVERGED
    job.rescores = changed and rescore
    job.refresh(stored)
    used = [entry for _, entry in replay.exchanges]
    job.answered = job.counted(used if job.rescores else replay.journal) | scored
    # A failed reply whose corrective turn is still to come costs a call beyond the planned ones.
    failed = {entry.place.rpartition("/")[0] for entry in used if entry.failure}
    lacking = replay.lacking.items()
    job.answered.subtract(role for place, role in lacking if place.rpartition("/")[0] in failed)
