"""Peak memory as the matrix grows, up to a million calls. It takes about ten minutes.

python -m benchmarks.memory [CALLS ...]
"""

import math
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import linear_runs, measure, server, tally

CALLS_IN_A_RUN = 260

if __name__ == "__main__":
    for wanted in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        runs = math.ceil(wanted / CALLS_IN_A_RUN)
        with server() as url, TemporaryDirectory() as results:
            cost = measure(linear_runs(url, runs, results))
            calls, _ = tally(url)
            stored = sum(path.stat().st_size for path in Path(results).glob("*/*"))
        print(
            f"{calls:,} calls in {runs:,} runs: {cost.megabytes:.0f} MB at the peak, "
            f"{1e3 * cost.cpu / calls:.2f} ms of CPU and {stored / calls:.0f} bytes stored a call",
            flush=True,
        )
