import os
import sys
import time

import pytest

posix = pytest.mark.skipif(os.name != "posix", reason="It needs signals and resource limits.")

LINEAR = {"task": "linear", "method": "vml"}  # 260 calls a run.
SHORT = LINEAR | {"settings": {"epochs": 1, "batch_size": 20}}  # 145.


def scores(summary):
    return {run.id: (run.result.status, run.result.metrics) for run in summary.runs}


def statuses(summary):
    return sorted(run.result.status for run in summary.runs)


def arguments(spec, *more):
    return ["run", "llms", "--task", "linear", "--method", "vml", "--model", spec, *map(str, more)]


def command(spec, *more):
    return [sys.executable, "-m", "vmlbench", *arguments(spec, *more)]


def wait_until(condition):
    for _ in range(120_000):
        if condition():
            return
        time.sleep(0.001)
    pytest.fail("It never happened.")
