"""How `vmlbench report --tables-only` grows with the number of runs.

    python -m benchmarks.reports [RUNS ...]

The runs have made-up scores: five seeds of VML and ICL on four tasks, for ever more models.
"""

import gzip
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import msgspec

from tests.reporting.made_up import runs_of, spending
from vmlbench.methods.icl import ICL
from vmlbench.methods.trace import Point, Step, Test, Trace
from vmlbench.methods.vml import VML
from vmlbench.store.runs import DETAILS, MANIFEST, RESULT
from vmlbench.suite import Arm
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

ARMS = [
    Arm(task, method) for task in (LINEAR, POLYNOMIAL, BLOBS, CIRCLES) for method in (VML(), ICL())
]
SEEDS = 5


def fill(results: Path, count: int) -> None:
    random = Random(0)
    points = [Point(str(x), 3.0 * x, (x,)) for x in range(100)]
    steps = (Step(list(range(10)), [1.0] * 10, 1.0, "reason " * 200, "word " * 50),) * 20
    trace = Trace(points, points[:40], [Test(20, [1.0] * 40, 1.0)], steps)
    details = gzip.compress(msgspec.json.encode(trace))
    for model in range(count // (len(ARMS) * SEEDS)):
        for arm in ARMS:
            values = [random.random() for _ in range(SEEDS)]
            extra = {"train_mse": 1.0, "early_train_mse": 2.0}
            for run in spending(runs_of(arm, values, f"model-{model + 1}B", **extra), cost=0.1):
                (results / run.id).mkdir(parents=True)
                (results / run.id / MANIFEST).write_bytes(msgspec.json.encode(run.manifest))
                (results / run.id / RESULT).write_bytes(msgspec.json.encode(run.result))
                (results / run.id / DETAILS).write_bytes(details)


def measure(folder: str) -> tuple[float, float, float]:
    """Return the seconds by the clock, the CPU seconds and the peak megabytes of the command."""
    command = [sys.executable, "-m", "vmlbench", "report", "--tables-only"]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The report failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    for count in list(map(int, sys.argv[1:])) or [1_000, 10_000]:
        with TemporaryDirectory() as folder:
            fill(Path(folder, "results"), count)
            seconds, cpu, megabytes = measure(folder)
        print(f"{count:>7,} runs: {seconds:5.1f} s, {cpu:5.1f} s of CPU, {megabytes:4.0f} MB")
