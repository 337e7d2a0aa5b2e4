"""The commands that make no call, on 500 finished runs, from the shell and from Python.

    python -m benchmarks.commands [--lm-eval PROGRAM] [--runs 500]

From the shell, a time is the best of three processes. From Python, it is that of a second call
in a process that has its imports.
"""

import argparse
import io
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from tempfile import TemporaryDirectory

import vmlbench
from benchmarks.harness import VMLBENCH, measure, server

TASKS = ["linear", "polynomial", "blobs", "circles"]


def best(command, tries=3):
    return min(measure(command).seconds for _ in range(tries))


def warm(function):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        function()
        start = time.perf_counter()
        function()
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lm-eval", help="lm-eval's program")
    parser.add_argument("--runs", type=int, default=500)
    options = parser.parse_args()

    print(f"{'seconds':16}{'shell':>8}{'Python':>8}")
    if options.lm_eval:
        print(f"{'lm-eval --help':16}{best([options.lm_eval, '--help'], 10):8.3f}")
    for word in ("--help", "list"):
        print(f"{word:16}{best([*VMLBENCH, word], 10):8.3f}", flush=True)

    with server() as url, TemporaryDirectory() as folder, chdir(folder):
        model, seeds = f"openai:player@{url}", options.runs // len(TASKS)
        run = ["run", "llms", "--method", "vml", "--model", model, "--seeds", seeds]
        measure([*VMLBENCH, *run])

        def again():
            summary = vmlbench.run("llms", method="vml", model=model, seeds=seeds)
            assert (len(summary.runs), summary.calls) == (seeds * len(TASKS), 0)

        print(f"{'run, again':16}{best([*VMLBENCH, *run]):8.2f}{warm(again):8.2f}", flush=True)
        for name in ("export", "compare"):
            shell, python = best([*VMLBENCH, name]), warm(getattr(vmlbench, name))
            print(f"{name:16}{shell:8.2f}{python:8.2f}", flush=True)
        print(f"{'verify':16}{best([*VMLBENCH, 'verify'], 1):8.2f}")


if __name__ == "__main__":
    main()
