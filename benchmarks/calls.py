"""What a call to a server costs in CPU, and how close a matrix comes to its longest chain of calls.

    python -m benchmarks.calls [--runs 20] [--latency 1]

The server is the tests' stand-in, in a process of its own. The script beside `vmlbench run` sends
the same number of calls with a bare AsyncOpenAI, and keeps nothing.
"""

import argparse
import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from openai import AsyncOpenAI

import vmlbench

STEPS, BATCH, TESTS = 20, 10, 40  # Of a linear run.
ROUNDS = 2 * STEPS + 1
CALLS = STEPS * (BATCH + 1) + TESTS


@contextmanager
def server(latency: float) -> Iterator[str]:
    command = [sys.executable, "-m", "tests.server", "--latency", str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def ours(url: str, runs: int) -> None:
    with tempfile.TemporaryDirectory() as results:
        model = f"openai:player@{url}"
        summary = vmlbench.run(
            "llms", task="linear", method="vml", model=model, seeds=runs, results=results
        )
        assert summary.calls == runs * CALLS


def script(url: str, runs: int) -> None:
    async def main() -> None:
        async with AsyncOpenAI(base_url=url, api_key="none") as client:

            async def call(size: int) -> None:
                await client.chat.completions.create(
                    model="player", messages=[{"role": "user", "content": "word " * size}]
                )

            async def run() -> None:
                for _ in range(STEPS):
                    await asyncio.gather(*(call(150) for _ in range(BATCH)))
                    await call(700)
                await asyncio.gather(*(call(150) for _ in range(TESTS)))

            await asyncio.gather(*(run() for _ in range(runs)))

    asyncio.run(main())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--latency", type=float, default=1.0)
    options = parser.parse_args()

    cpu = {}
    with server(0) as url:
        for client in (ours, script):
            client(url, 1)  # Imports are not a call's cost.
            start = time.process_time()
            client(url, 5)
            cpu[client] = (time.process_time() - start) / (5 * CALLS)
    print(f"CPU per call: {1e3 * cpu[ours]:.2f} ms, {cpu[ours] / cpu[script]:.2f}× the script's")

    with server(options.latency) as url, tempfile.TemporaryDirectory() as results:
        command = [sys.executable, "-m", "vmlbench", "run", "llms", "--task", "linear"]
        command += ["--method", "vml", "--model", f"openai:player@{url}"]
        command += ["--seeds", str(options.runs), "--results", results]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        took = time.perf_counter() - start
    ratio = took / (ROUNDS * options.latency)
    print(
        f"{options.runs} runs: {took:.1f} s, {ratio:.2f}× {ROUNDS} serial rounds, start-up included"
    )


if __name__ == "__main__":
    main()
