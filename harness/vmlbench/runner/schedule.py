"""Which runs start when."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from filelock import BaseFileLock

from vmlbench.backends.descriptors import open_file_limit
from vmlbench.backends.gateway import Gateway
from vmlbench.context import gather
from vmlbench.runner.allowance import Allowance
from vmlbench.runner.execute import Executor
from vmlbench.runner.job import Job
from vmlbench.store.files import WriteError

RUNS_AT_ONCE = 256  # For each model. It bounds memory.
POLL_SECONDS = 0.1

Lane = frozenset[Gateway]


class Scheduler:
    """Each cast of models has a lane of its own, so a slow or stopped one holds up no other."""

    def __init__(self, executor: Executor, allowance: Allowance, jobs: Sequence[Job]) -> None:
        self.executor, self.allowance = executor, allowance
        self._gateways = {gateway for job in jobs for gateway in job.gateways.values()}
        self._waiting: defaultdict[Lane, deque[Job]] = defaultdict(deque)
        # Started runs go first. Under a cap the order is the tables', so that cells fill one by
        # one. Else long runs lead, so that none is left to run alone at the end.
        capped = allowance.budget.caps_anything
        for job in sorted(jobs, key=lambda j: (not j.answered, 0 if capped else -j.calls_left)):
            self._waiting[_lane(job)].append(job)
        self._elsewhere: list[Job] = []  # Another process has them.
        self._running: dict[asyncio.Task[None], Job] = {}
        self._width = max(1, min(RUNS_AT_ONCE, open_file_limit() // 4 // (len(self._waiting) or 1)))
        self._errors: list[BaseException] = []

    async def run_all(self) -> None:
        """Finish what can be finished. Then raise the first error that is not one run's alone."""
        try:
            while self._running or self._elsewhere or any(self._waiting.values()):
                self._start_more()
                await self._collect()
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
            await gather(gateway.close() for gateway in self._gateways)
        if self._errors:
            raise self._errors[0]

    def _start_more(self) -> None:
        while self._elsewhere:
            job = self._elsewhere.pop()
            self._waiting[_lane(job)].append(job)
        busy = Counter(map(_lane, self._running.values()))
        lanes = deque(
            lane for lane, queue in self._waiting.items() if queue and busy[lane] < self._width
        )
        if not lanes:
            return
        allowance = self.allowance
        cost, calls = allowance.spare(self._running.values())
        on_trial = {each for job in self._running.values() for each in allowance.untried(job)}
        while lanes:  # They take turns, so that a cap is shared between the models.
            lane = lanes.popleft()
            job = self._waiting[lane][0]
            if not self.executor.hopeless(job):
                its_cost, its_calls = allowance.forecast(job)
                too_dear = its_cost > max(0, cost) or its_calls > max(0, calls)
                if too_dear or allowance.untried(job) & on_trial:
                    continue
                if self._start(job):
                    cost, calls = cost - its_cost, calls - its_calls
                    on_trial |= allowance.untried(job)
                    busy[lane] += 1
            self._waiting[lane].popleft()
            if self._waiting[lane] and busy[lane] < self._width:
                lanes.append(lane)
        if not self._running and (
            rest := [job for queue in self._waiting.values() for job in queue]
        ):
            job = min(rest, key=allowance.forecast)  # It may yet fit, and its calls are kept.
            self._waiting[_lane(job)].remove(job)
            if not self.executor.hopeless(job):
                self._start(job)

    def _start(self, job: Job) -> bool:
        if (lock := self.executor.workspace.try_lock(job.run)) is None:
            self._elsewhere.append(job)
            return False
        self._running[asyncio.create_task(self._run(job, lock))] = job
        return True

    async def _run(self, job: Job, lock: BaseFileLock) -> None:
        try:
            await self.executor.execute(job)
        except WriteError as error:
            self._errors.insert(0, error)
            self.executor.halt(self._gateways, str(error))
        except Exception as error:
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
