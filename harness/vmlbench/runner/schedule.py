"""Which runs start when."""

import asyncio
import gc
from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from filelock import BaseFileLock

from vmlbench.backends.gateway import Gateway
from vmlbench.backends.open_files import open_file_limit
from vmlbench.runner.execute import Executor
from vmlbench.runner.forecast import Amount
from vmlbench.runner.job import Job
from vmlbench.runner.workspace import Workspace
from vmlbench.support.garbage import GC_THRESHOLD

RUNS_AT_ONCE = 256  # For each model. It bounds memory.
POLL_SECONDS = 0.1

Lane = frozenset[Gateway]


class Scheduler:
    """Each cast of models has a lane of its own, so a slow or stopped one holds up no other."""

    def __init__(self, executor: Executor, workspace: Workspace, jobs: Sequence[Job]) -> None:
        self.workspace = workspace
        self.executor, self.forecast = executor, executor.forecast
        self._waiting: defaultdict[Lane, deque[Job]] = defaultdict(deque)
        # Started runs go first. Under a cap the order is the tables', so that cells fill one by
        # one. Else long runs lead, so that none is left to run alone at the end.
        capped = self.forecast.budget.caps_anything
        for job in sorted(jobs, key=lambda j: (not j.spent, 0 if capped else -j.calls_left)):
            self._waiting[_lane(job)].append(job)
        self._elsewhere: list[Job] = []  # Another process has them.
        self._running: dict[asyncio.Task[None], Job] = {}
        self._width = max(1, min(RUNS_AT_ONCE, open_file_limit() // 4 // (len(self._waiting) or 1)))
        self._errors: list[BaseException] = []

    async def run_all(self) -> None:
        """Finish what can be finished. Then raise the first error that is not one run's alone."""
        thresholds = gc.get_threshold()
        gc.set_threshold(GC_THRESHOLD)
        try:
            while self._running or self._elsewhere or any(self._waiting.values()):
                self._start_more(self._share_out())
                if not self._running:
                    self._start_cheapest()
                await self._collect()
        finally:
            gc.set_threshold(*thresholds)
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
        if error := self.executor.write_error or next(iter(self._errors), None):
            raise error

    def _share_out(self) -> Amount:
        """Pause the runs that would take what older ones need to finish. Return what is left."""
        spare, first = self.forecast.spare, True
        for job in self._running.values():
            need = self.forecast.need(job)
            if first or spare.covers(need):
                job.may_call.set()
            else:
                job.may_call.clear()
            spare, first = spare.less(need), first and not any(need)
        return spare

    def _start_more(self, spare: Amount) -> None:
        """Start the runs that fit. A model's first run goes alone until it has shown its cost."""
        while self._elsewhere:
            job = self._elsewhere.pop()
            self._waiting[_lane(job)].append(job)
        forecast, busy = self.forecast, Counter(map(_lane, self._running.values()))
        on_trial = {part for job in self._running.values() for part in forecast.untried(job)}
        lanes = deque(self._waiting)
        while lanes:  # They take turns, so that a cap is shared between the models.
            queue = self._waiting[lane := lanes.popleft()]
            if not queue or busy[lane] >= self._width:
                continue
            need, untried = forecast.need(queue[0]), forecast.untried(queue[0])
            if self.executor.hopeless(queue[0]):
                queue.popleft()
            elif not spare.covers(need) or untried & on_trial:
                continue
            elif self._start(queue.popleft()):
                spare, on_trial = spare.less(need), on_trial | untried
                busy[lane] += 1
            lanes.append(lane)

    def _start_cheapest(self) -> None:
        """No run is expected to fit. One may yet, and its calls are kept if it doesn't."""
        if rest := [job for queue in self._waiting.values() for job in queue]:
            job = min(rest, key=self.forecast.need)
            self._waiting[_lane(job)].remove(job)
            if not self.executor.hopeless(job):
                self._start(job)

    def _start(self, job: Job) -> bool:
        if (lock := self.workspace.try_lock(job.folder)) is None:
            self._elsewhere.append(job)
            return False
        job.may_call.set()
        self._running[asyncio.create_task(self._run(job, lock))] = job
        return True

    async def _run(self, job: Job, lock: BaseFileLock) -> None:
        try:
            await self.executor.execute(job)
        except Exception as error:  # A bug in one method takes no other run's calls with it.
            self._errors.append(error)
        finally:
            lock.release()

    async def _collect(self) -> None:
        if self._running:
            done, _ = await asyncio.wait(
                self._running, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            for task in done:
                del self._running[task]
        elif self._elsewhere:
            await asyncio.sleep(POLL_SECONDS)


def _lane(job: Job) -> Lane:
    return frozenset(job.gateways.values())
