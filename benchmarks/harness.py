"""What the benchmarks share: a stand-in server in its own process, and measured commands."""

import json
import os
import pty
import subprocess
import sys
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from random import Random
from typing import NamedTuple
from urllib.request import urlopen

from tests.player import play
from tests.proposer import propose
from tests.server import LlmServer, text_of

OPTIMIZER_TOKENS = 4096  # Its cap, by which the server knows its calls.
OPTIMIZER_SLOWER = 4
VMLBENCH = [sys.executable, "-m", "vmlbench"]


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def measure(command):
    """Run a command to its end, with its progress drawn on a terminal."""
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    screen, terminal = pty.openpty()
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=terminal, env=environment
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # Linux's word for the end of a terminal's output.
        while more := os.read(screen, 65536):
            shown = (shown + more)[-3000:]
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    os.close(screen)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{shown.decode(errors='replace')}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_megabytes(usage))


def peak_megabytes(usage):
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def linear_runs(url, runs, results):
    """The command for so many seeds of VML on `linear`."""
    choice = ["llms", "--task", "linear", "--method", "vml", "--seeds", runs]
    return [*VMLBENCH, "run", *choice, "--model", f"openai:player@{url}", "--results", results]


def uneven(median, spread, seed, is_optimizer):
    """A call's latency: log-normal, and fixed by the call's seed."""
    return (
        median * (OPTIMIZER_SLOWER if is_optimizer else 1) * Random(seed).lognormvariate(0, spread)
    )


@contextmanager
def server(latency=0.0, slots=None, spread=None):
    """Yield the URL. With a `spread`, the latency is `uneven`."""
    command = [sys.executable, "-m", __spec__.name, json.dumps([latency, slots, spread])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def tally(url):
    """Return how many calls a server has had, and a sum over their messages' checksums."""
    with urlopen(f"{url}/tally") as page:
        return tuple(json.load(page).values())


def _serve(latency, slots, spread):
    seen = {"calls": 0, "checksum": 0}

    def respond(body):
        turns = [{"role": turn["role"], "content": text_of(turn)} for turn in body["messages"]]
        seen["calls"] += 1
        seen["checksum"] += zlib.crc32(repr(turns).encode())
        is_search = "Propose the next configuration" in turns[-1]["content"]
        return propose(body) if is_search else play({"messages": turns})

    def delay(body):
        return uneven(latency, spread, body["seed"], body["max_tokens"] == OPTIMIZER_TOKENS)

    with LlmServer(respond, latency if spread is None else delay, slots, record=False) as running:
        running.pages["/v1/tally"] = seen
        print(running.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
