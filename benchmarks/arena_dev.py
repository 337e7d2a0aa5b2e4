"""The optimizers on the six development tasks. VML+ for text is developed here alone.

Run from the checkout: python -m benchmarks.arena_dev --help
"""

import argparse
import json
from statistics import fmean

import vmlbench
from vmlbench.methods.contestants import CONTROLS, OPTIMIZERS
from vmlbench_suites.induction.tasks import DEVELOPMENT, TASKS

METHODS = {method.name: method for method in (*OPTIMIZERS.values(), *CONTROLS.values())}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=())
    parser.add_argument("--data-dir")
    parser.add_argument("--results", default="arena-dev")
    parser.add_argument("--task", nargs="+", choices=DEVELOPMENT, default=DEVELOPMENT)
    parser.add_argument("--method", nargs="+", choices=METHODS, default=["vml-plus", "gepa"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--set", type=json.loads, default={}, help="Settings, as a JSON object.")
    options = vars(parser.parse_args())
    tasks, methods, settings = (options.pop(key) for key in ("task", "method", "set"))
    arms = [vmlbench.Arm(TASKS[task], METHODS[name]) for task in tasks for name in methods]
    suite = vmlbench.Suite("arena-dev", "", arms)
    runs = vmlbench.run(suite, settings={"budget_tokens": 20_000, **settings}, **options).runs
    for name in methods:
        own = [run for run in runs if run.manifest.method == name and run.complete]
        print(f"\n{name}: half the budget, all of it, tokens spent")
        for run in own:
            print(row(run.manifest.task, [run]), repr(run.description))
        print(row("mean", own))


def row(title, runs):
    def mean(name):
        return fmean([run.result.metrics.get(name, float("nan")) for run in runs] or [float("nan")])

    scores = f"{mean('half_test_accuracy'):5.2f} {mean('test_accuracy'):5.2f}"
    return f"{title:36}{scores} {mean('train_tokens'):8.0f}"


if __name__ == "__main__":
    main()
