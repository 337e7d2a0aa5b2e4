"""The same VML runs in vmlbench and in other libraries: wall time, and CPU for each call.

    python -m benchmarks.calls [--inspect PYTHON] [--dspy PYTHON] [--runs 20] [--latency 0.02]

Each client is a process of its own. The CPU of a call is that of all the runs less that of one
run, so imports don't count. The server checks that all clients send the same messages.
"""

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.harness import linear_runs, measure, server, tally
from vmlbench import prompts
from vmlbench.chat import user
from vmlbench.methods.vml import VML
from vmlbench.registry import Registry
from vmlbench_suites.vml.tasks.regression import LINEAR

LOOPS = Path(__file__).with_name("loops")
AUTHORS = "the authors' schedule"
API = (
    "import sys, vmlbench; vmlbench.run('llms', task='linear', method='vml', "
    "model='openai:player@' + sys.argv[1], seeds=int(sys.argv[2]), results=sys.argv[3])"
)


def work(runs):
    """The data and the prompts, for scripts that have no vmlbench."""
    templates = prompts.PromptLibrary(Registry.installed().prompts, None).sources(VML().templates())
    sets = [LINEAR.load(seed, None) for seed in range(runs)]

    def render(name, **values):
        parts = prompts.render(templates, name, theta="<theta>", answer=sets[0].answer, **values)
        return user(*parts).text

    row = {"input": "x", "prediction": "p", "target": "y"}
    optimizer = render("optimizer", batch=[row], notes="")
    return {
        "definition": LINEAR.settings["definition"],
        "learner": render("learner") + render("input", input="<input>"),
        "optimizer": optimizer.replace("Input: x | Prediction: p | Target: y", "<rows>"),
        "runs": [
            {"seed": seed}
            | {part: [(e.shown, e.y) for e in getattr(data, part)] for part in ("train", "test")}
            for seed, data in enumerate(sets)
        ],
    }


def clients(options, scratch):
    """Return, by name, a function from a URL and a number of runs to a command."""

    def script(python, name, *flags):
        def command(url, runs):
            path = Path(scratch, f"{runs}.json")
            path.write_text(json.dumps(work(runs)), encoding="utf-8")
            return [python, LOOPS / f"with_{name}.py", path, url, *flags]

        return python and command

    every = {
        "vmlbench run": lambda url, runs: linear_runs(url, runs, mkdtemp(dir=scratch)),
        "vmlbench.run()": lambda *job: [sys.executable, "-c", API, *job, mkdtemp(dir=scratch)],
        "AsyncOpenAI": script(sys.executable, "openai"),
        "AsyncOpenAI on aiohttp": script(sys.executable, "openai", "aiohttp"),
        "DSPy": script(options.dspy, "dspy"),
        "Inspect": script(options.inspect, "inspect"),
        AUTHORS: script(sys.executable, "openai", "aiohttp", "authors"),
    }
    return {name: command for name, command in every.items() if command}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", help="a Python that has inspect-ai and openai")
    parser.add_argument("--dspy", help="a Python that has dspy")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--latency", type=float, default=0.02)
    options = parser.parse_args()

    print(f"{'':26}{'calls':>8}{'seconds':>9}{'× ours':>8}{'CPU ms':>8}{'× ours':>8}{'MB':>6}")
    ours = None
    with TemporaryDirectory() as scratch:
        for name, command in clients(options, scratch).items():
            with server(options.latency) as url:
                one = min((measure(command(url, 1)) for _ in range(2)), key=lambda cost: cost.cpu)
                calls_of_one = tally(url)[0] // 2
            with server(options.latency) as url:
                cost = measure(command(url, options.runs))
                calls, checksum = tally(url)
            cpu = 1e3 * (cost.cpu - one.cpu) / (calls - calls_of_one)
            ours = ours or (cost.seconds, cpu, checksum)
            if name != AUTHORS and checksum != ours[2]:
                raise SystemExit(f"{name} made other calls than vmlbench.")
            print(
                f"{name:26}{calls:8,}{cost.seconds:9.1f}{cost.seconds / ours[0]:8.1f}"
                f"{cpu:8.2f}{cpu / ours[1]:8.1f}{cost.megabytes:6.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
