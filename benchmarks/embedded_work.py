"""The `hf:` backend on work that it was not tuned to. See docs/performance.md.

python -m benchmarks.embedded_work [--model NAME] [--vision NAME] [--data-dir FOLDER] [WORK...]
"""

import argparse
import asyncio
import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory
from unittest.mock import patch

import vmlbench
from benchmarks.embedded import ours, share_of_peak
from vmlbench.backends.embedded import EmbeddedBackend

SHORT = {"prefill": True, "learner_tokens": 32}
WORK = {  # A suite, a task, a method and its settings, for one seed.
    "icl": ("vml-vs-icl", "linear", "icl", SHORT | {"test_size": 20}),
    "single": ("ape", "names", "vml", {"steps": 1, "batch_size": 4, "test_size": 2}),
    "chat": (
        "hpo-functions",
        "branin",
        "llm",
        {"trials": 10, "memory": "chat", "reasoning": False},
    ),
    "scoring": ("ape", "names", "ape", SHORT | {"candidates": 4, "test_size": 1}),
    "images": ("vml-vs-icl", "pneumonia", "icl", SHORT | {"train_size": 10, "test_size": 10}),
}
START = (
    "import asyncio, sys; from benchmarks.embedded import ours; asyncio.run(ours(sys.argv[1], []))"
)


def run(name, work, data_dir):
    """Return the seconds of a whole command, with its model loaded, and its computed replies."""
    suite, task, method, settings = WORK[work]
    replies, generate = [], EmbeddedBackend._generate

    async def noting(backend, request):
        replies.append(reply := await generate(backend, request))
        return reply

    asyncio.run(ours(name, []))
    with patch.object(EmbeddedBackend, "_generate", noting), TemporaryDirectory() as results:
        options = {"task": task, "method": method, "settings": settings, "data_dir": data_dir}
        start = time.perf_counter()
        vmlbench.run(suite, model=f"hf:{name}", seeds=1, results=results, quiet=True, **options)
        return time.perf_counter() - start, replies


def beside_a_busy_process(name, work, data_dir):
    """Return the seconds, and the share of the machine that the other process took."""
    busy, start = subprocess.Popen([sys.executable, "-c", "while True: pass"]), time.perf_counter()
    try:
        seconds, _ = run(name, work, data_dir)
    finally:
        busy.kill()
        *_, usage = os.wait4(busy.pid, 0)
    return seconds, usage.ru_utime / (time.perf_counter() - start) / os.cpu_count()


def main(given):
    for _ in range(2):  # The first start may convert the weights, or read them from the disk.
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", START, given.model], check=True)
    print(f"{given.model}: a first reply {time.perf_counter() - start:.1f} s after Python starts")
    for work in given.work or WORK:
        name = given.vision if work == "images" else given.model
        seconds, replies = run(name, work, given.data_dir)
        share = share_of_peak(name, replies, seconds)
        read, reused = (sum(getattr(r.usage, n) for r in replies) for n in ("input", "cache_read"))
        print(
            f"{work}: {len(replies)} calls, {seconds:.1f} s, {share:.0%} of the kernels' peak, "
            f"{reused / read:.0%} of {read:,} prompt tokens reused"
        )
        if work in given.busy:
            slower, taken = beside_a_busy_process(name, work, given.data_dir)
            print(
                f"  beside a process that takes {taken:.0%} of the CPU: "
                f"{slower / seconds:.2f}× as long, where its share is {1 / (1 - taken):.2f}×"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", help=f"of {', '.join(WORK)}; by default all")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--vision", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--data-dir", help="for the images")
    parser.add_argument("--busy", nargs="*", default=["chat"], help="also beside a busy process")
    main(parser.parse_args())
