"""The gateway against simulated services, on a clock that jumps, so no test waits or is timed."""

import asyncio
import contextlib
import random
import selectors

import pytest

from vmlbench.backends.base import Backend, Profile
from vmlbench.backends.gateway import Gateway
from vmlbench.backends.model import Model
from vmlbench.chat import Hints, Reply, Request, user
from vmlbench.errors import TransientError


class JumpingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return []


def simulate(main):
    selector = JumpingSelector()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    with contextlib.closing(loop):
        loop.run_until_complete(main())
    return selector.now


class Service(Backend):
    """A call takes about `max_tokens` seconds, plus `slowdown` of that for each call running."""

    def __init__(self, slots=10**6, spread=0.0, slowdown=0.0, refuse=lambda self: None, **settings):
        super().__init__(Model(backend="test", name="service", **settings))
        self.slots, self.spread, self.slowdown, self.refuse = slots, spread, slowdown, refuse
        self.free = asyncio.Semaphore(slots)
        self.random = random.Random(0)
        self.starts, self.work, self.busy = [], 0, 0

    def profile(self):
        return Profile()

    async def complete(self, request):
        self.starts.append(asyncio.get_running_loop().time())
        if wait := self.refuse(self):
            raise TransientError("Slow down.", retry_after=wait, busy=True)
        async with self.free:
            self.busy += 1
            seconds = request.max_tokens * self.random.uniform(1 - self.spread, 1 + self.spread)
            self.work += seconds
            await asyncio.sleep(seconds * (1 + self.slowdown * self.busy))
            self.busy -= 1
        return Reply("")


def matrix(service, lengths, tests=0, send=None):
    """Return how long runs take: each step is ten 1 s calls, one of 3 s, and tests on the side."""
    send = send or Gateway(service).complete

    def calls(count, seconds, rounds_left):
        request = Request((user("?"),), seconds, hints=Hints(rounds_left, int(count > 1)))
        return asyncio.gather(*(send(request) for _ in range(count)))

    async def run(steps):
        side = []
        for left in range(steps, 0, -1):
            await calls(10, 1, 2 * left)
            await calls(1, 3, 2 * left - 1)
            side.append(calls(tests, 1, 0))
        await asyncio.gather(*side)

    async def main():
        await asyncio.gather(*map(run, lengths))

    return simulate(main)


def test_an_unlimited_service_finishes_with_the_longest_chain():
    assert matrix(Service(), [10] * 20, tests=40) < 1.01 * (10 * 4 + 1)


@pytest.mark.parametrize("service", [{"spread": 0.8}, {"spread": 0.5, "slowdown": 0.01}])
def test_a_service_with_no_queue_is_not_held_back(service):
    unlimited = Service(**service)
    fastest = matrix(unlimited, [10] * 20, 40, send=unlimited.complete)
    assert matrix(Service(**service), [10] * 20, 40) < 1.05 * fastest


@pytest.mark.parametrize(("slots", "spread"), [(8, 0), (8, 0.3), (32, 0.02), (32, 0.3)])
def test_where_the_slots_are_stated_long_runs_and_training_go_first(slots, spread):
    lengths = [40] + [8] * (slots // 2 + 2)
    first_come, service = Service(slots, spread), Service(slots, spread, concurrency=slots)
    unordered = matrix(first_come, lengths, 20, send=first_come.complete)
    took = matrix(service, lengths, 20)
    assert took < 1.15 * max(service.work / slots, 40 * (4 + spread)) < unordered


def test_equal_runs_do_not_leave_a_server_idle_by_marching_in_step():
    service = Service(slots=48, spread=0.02, concurrency=48)
    assert matrix(service, [20] * 24) < 1.1 * service.work / 48


def test_retry_after_holds_back_every_call():
    service = Service(refuse=lambda self: len(self.starts) == 1 and 30)
    matrix(service, [1] * 3)
    assert 30 <= service.starts[1] < 31


def test_stray_refusals_do_not_collapse_concurrency():
    service = Service(refuse=lambda self: self.random.random() < 0.05 and 0.01)
    assert matrix(service, [10] * 20, tests=20) < 1.25 * 41


def test_a_service_that_refuses_overflow_is_kept_busy():
    service = Service(slots=16, refuse=lambda self: self.busy >= 16 and 0.2)
    assert matrix(service, [10] * 20) < 1.25 * service.work / 16
    assert len(service.starts) < 1.3 * 2200


@pytest.mark.parametrize("limit", [{"requests_per_minute": 30}, {"tokens_per_minute": 30 * 6}])
def test_stated_rate_limits_are_kept(limit):
    service = Service(**limit)
    matrix(service, [1] * 10)
    assert 29 <= sum(start < 60 for start in service.starts) <= 30


def test_a_limit_per_minute_is_used_with_few_refusals():
    bucket = {"left": 100.0, "at": 0.0}

    def refuse(service):
        moment = service.starts[-1]
        bucket.update(left=min(100, bucket["left"] + 10 * (moment - bucket["at"])), at=moment)
        if bucket["left"] < 1:
            return 1
        bucket["left"] -= 1
        return None

    service = Service(spread=0.3, refuse=refuse)
    assert matrix(service, [10] * 20) < 1.1 * 2200 / 10
    assert len(service.starts) < 1.4 * 2200


@pytest.mark.parametrize(("in_process", "expected"), [(False, [2, 2, 2]), (True, [2 / 3] * 3)])
def test_a_replys_time_leaves_out_the_wait_for_its_turn(in_process, expected):
    service, replies = Service(concurrency=1), []
    service.profile = lambda: Profile(in_process=in_process)
    gateway = Gateway(service)

    async def main():
        requests = [Request((user("?"),), 2)] * 3
        replies.extend(await asyncio.gather(*map(gateway.complete, requests)))

    assert simulate(main) >= sum(expected)
    assert [reply.seconds for reply in replies] == pytest.approx(expected, abs=1e-3)
