import asyncio

import pytest

from vmlbench_suites.bayesmark import published
from vmlbench_suites.bayesmark.tasks import TASKS


def test_the_objective_gives_llambos_logged_scores():
    """Each seed's first trial is among the records. The slowest tasks are left to a benchmark."""

    async def scores(problem):
        async with problem.evaluator() as evaluate:
            first = problem.starts[0]
            return [1, (await evaluate(first, 60)).error, await problem.test(first, 60)]

    names = [name for name in TASKS if published.records(name) and name != "bayesmark-digits-mlp"]

    async def main():
        return await asyncio.gather(*(scores(TASKS[name].load(0, None)) for name in names))

    assert len(names) == 19
    for name, ours in zip(names, asyncio.run(main()), strict=True):
        assert ours == pytest.approx(published.records(name)[0][0], abs=1e-9), name
