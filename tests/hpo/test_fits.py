import asyncio
import subprocess
import sys
import time
from contextlib import aclosing
from dataclasses import replace

import psutil
import pytest

from tests.hpo.toy import Toy
from vmlbench.errors import VmlbenchError
from vmlbench.hpo.fits import FitCache, Fitter
from vmlbench.hpo.problem import TrialError

WORK = {"act": "work"}


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path / "log")


def in_turn(toy, *acts, time_limit=60):
    async def main():
        async with aclosing(Fitter(toy)) as fitter:
            results = []
            for act in acts:
                try:
                    fit = await fitter.fit({"act": act}, 0.5 if act == "hang" else time_limit)
                    results.append(fit.predictions.sum())
                except TrialError as error:
                    results.append(str(error))
            return results

    return asyncio.run(main())


def test_a_trial_that_fails_says_why_and_the_next_is_made(toy):
    assert in_turn(toy, "raise", "die", "hang", "print", "be interrupted") == [
        "it raised ValueError: bad luck",
        "its process died with code 3",
        "it passed the time limit of 0.5 s",
        6,
        6,
    ]
    assert len(set(toy.fits)) == 3  # A process is reused until it is lost.
    assert not any(map(psutil.pid_exists, toy.fits))
    assert FitCache(toy).get({"act": "raise"}) is None


def test_the_machines_fault_is_not_a_failed_trial(toy):
    with pytest.raises(VmlbenchError, match="No space left"):
        in_turn(toy, "fill the disk")


def test_a_fit_is_made_once_among_runs_that_share_only_the_folder(toy):
    async def main():
        async with aclosing(Fitter(toy)) as one, aclosing(Fitter(toy)) as other:
            await asyncio.gather(*(fitter.fit(WORK, 60) for fitter in [one, other] * 3))

    asyncio.run(main())
    assert in_turn(toy, "work") == [6]
    assert len(toy.fits) == 1


def test_another_version_or_a_damaged_file_is_no_hit(toy):
    cache = FitCache(toy)
    cache.fill(WORK)
    assert cache.get(WORK)
    assert FitCache(replace(toy, version=2)).get(WORK) is None
    cache.path(WORK).write_bytes(cache.path(WORK).read_bytes()[:100])
    assert cache.get(WORK) is None
    assert in_turn(toy, "work") == [6]


def test_cancelling_ends_the_trial_process(toy):
    async def main():
        job = asyncio.create_task(Fitter(toy).fit({"act": "hang"}, 600))
        while not (toy.fits or job.done()):
            await asyncio.sleep(0.01)
        job.cancel()
        await asyncio.wait([job])

    asyncio.run(main())
    assert not psutil.pid_exists(*toy.fits)


def test_a_trial_process_does_not_outlive_a_killed_run(toy, pytestconfig):
    script = (
        "import asyncio, pathlib, sys; from tests.hpo.toy import Toy;"
        "from vmlbench.hpo.fits import Fitter;"
        "asyncio.run(Fitter(Toy(pathlib.Path(sys.argv[1]))).fit({'act': 'hang'}, 600))"
    )
    command = [sys.executable, "-c", script, toy.log]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, stderr=subprocess.PIPE) as run:
        while not toy.fits and run.poll() is None:
            time.sleep(0.01)
        run.kill()
        assert run.communicate(timeout=60)[1] == b""  # The pipe closes with its last holder.
    assert len(toy.fits) == 1
