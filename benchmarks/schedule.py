"""How close a matrix comes to the least time that its server allows, start-up included.

    python -m benchmarks.schedule [chain] [work] [steady] [curves]

The bound is the larger of the longest chain of calls and the total work for each slot. Both are
computed from the journals and the latency that the server gave each call.
"""

import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.harness import VMLBENCH, linear_runs, measure, server, uneven
from vmlbench.context import Context
from vmlbench.store.journal import Journal
from vmlbench.store.runs import load_runs

TASKS = ("linear", "polynomial", "blobs", "circles")


class Mix(NamedTuple):
    latency: float  # The learner's median. The optimizer takes four times as long.
    spread: float  # Of the latency's logarithm.
    slots: int
    seeds: int
    options: tuple[str, ...] = ()


MIXES = {
    "work": Mix(0.1, 0.5, 32, 5),
    "steady": Mix(0.1, 0.02, 48, 5),
    "curves": Mix(0.1, 0.5, 96, 2, ("--curves",)),
}


def chain():
    with server(1.0) as url, TemporaryDirectory() as results:
        seconds = measure(linear_runs(url, 20, results)).seconds
    print(f"chain: 20 runs in {seconds:.1f} s, {seconds / 41:.2f}× 41 rounds of 1 s", flush=True)


def bounds(run, mix):
    """Return a run's chain, its work and its number of calls."""
    context = Context(None, run.manifest.seed, frozenset(), {}, Journal(run.folder), None)
    rounds = defaultdict(list)
    for entry in context.journal:
        phase, step, *_ = entry.place.split("/")
        seed = context.seed_at(entry.place)
        latency = uneven(mix.latency, mix.spread, seed, entry.role == "optimizer")
        rounds[int(step), phase].append(latency)
    last = max(step for step, _ in rounds)
    slowest = {key: max(latencies) for key, latencies in rounds.items()}
    training = sum(time for (_, phase), time in slowest.items() if phase in ("train", "update"))
    ending = max(slowest.get((last, phase), 0) for phase in ("test", "grid"))
    return training + ending, sum(map(sum, rounds.values())), sum(map(len, rounds.values()))


def mixed(name):
    mix = MIXES[name]
    with server(mix.latency, mix.slots, mix.spread) as url, TemporaryDirectory() as results:
        command = [*VMLBENCH, "run", "vml-vs-icl", "--method", "vml", "--method", "icl"]
        command += [f"--task={task}" for task in TASKS]
        command += ["--seeds", mix.seeds, "--model", f"openai:player@{url}", "--results", results]
        command += ["--concurrency", mix.slots]
        seconds = measure([*command, *mix.options]).seconds
        chains, work, calls = zip(
            *(bounds(run, mix) for run in load_runs(Path(results))), strict=True
        )
    longest, per_slot = max(chains), sum(work) / mix.slots
    print(
        f"{name}: {len(chains)} runs, {sum(calls):,} calls, {mix.slots} slots: {seconds:.1f} s, "
        f"{seconds / max(longest, per_slot):.2f}× the bound "
        f"(chain {longest:.1f} s, work {per_slot:.1f} s)",
        flush=True,
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["chain", *MIXES]:
        chain() if part == "chain" else mixed(part)
