"""Make the data files of `hpo-bayesmark`, and check its objective against LLAMBO's logs.

    python -m benchmarks.bayesmark condense LOGS
    python -m benchmarks.bayesmark replay LOGS
    python -m benchmarks.bayesmark bounds

LOGS has a JSON object a line for each of LLAMBO's trials, with the keys dataset, model, seed,
trial, config, cv_score and test_score.
"""

import asyncio
import json
import math
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
from cyclopts import App
from scipy.stats import qmc

from vmlbench.hpo.problem import TrialError
from vmlbench.hpo.space import Integer
from vmlbench_suites.bayesmark import published, regret
from vmlbench_suites.bayesmark.models import MODELS
from vmlbench_suites.bayesmark.tasks import TASKS, task_name

UPSTREAM = {
    "DecisionTree": "tree",
    "RandomForest": "forest",
    "SVM": "svm",
    "MLP_SGD": "mlp",
    "AdaBoost": "adaboost",
}
# The reference search: the points of a Sobol design, and the rounds that refine its best ones.
BUDGETS = {
    "tree": (512, 8),
    "svm": (64, 8),
    "forest": (256, 12),
    "mlp": (128, 12),
    "adaboost": (64, 8),
}
ROUND_SHARE = 8  # A round has an eighth as many points as the design.
PARENTS, FIRST_STEP, SHRINKING = 4, 0.25, 0.8
SECONDS = 3600

app = App()


def read_logs(path: Path) -> dict[tuple[str, str], list[dict]]:
    """Return each task's trials in order, with errors in the place of scores."""
    logs = defaultdict(list)
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    for row in sorted(rows, key=lambda row: (row["seed"], row["trial"])):
        model = UPSTREAM[row["model"]]
        for name, parameter in MODELS[model].space.items():
            if isinstance(parameter, Integer):
                row["config"][name] = int(row["config"][name])
        for key in ("cv_score", "test_score"):
            if row[key] is not None:
                row[key] = float(
                    f"{row[key] if row['dataset'] == 'diabetes' else 1 - row[key]:.10g}"
                )
        logs[row["dataset"], model].append(row)
    return logs


@app.command
def condense(logs: Path) -> None:
    """Keep the starting points, and each trial that was the best so far."""
    starts, records = {}, {}
    for (data, model), rows in sorted(read_logs(logs).items()):
        seeds = [[row for row in rows if row["seed"] == seed] for seed in range(5)]
        first = [
            [[row["config"][name] for name in MODELS[model].space] for row in trials[:5]]
            for trials in seeds
        ]
        assert starts.setdefault(model, first) == first
        if model != published.CHANGED:
            records[task_name(data, model)] = [list(_records(trials)) for trials in seeds]
    _write(published.STARTS, starts)
    _write(published.RECORDS, records)


def _records(trials):
    lowest = math.inf
    for row in trials:
        if row["cv_score"] is not None and row["cv_score"] < lowest:
            lowest = row["cv_score"]
            yield [row["trial"] + 1, lowest, row["test_score"]]


@app.command
def replay(logs: Path, each: int = 4) -> None:
    """Fit `each` logged trials of every task, and count those whose two scores match to 1e-9."""

    async def gap(problem, row):
        async with problem.evaluator() as evaluate:
            heard = (await evaluate(row["config"], SECONDS)).error
            held_out = await problem.test(row["config"], SECONDS)
        pairs = (heard, row["cv_score"]), (held_out, row["test_score"])
        return max(abs(ours - theirs) / max(1, theirs) for ours, theirs in pairs)

    async def check(data, model, rows):
        problem = TASKS[task_name(data, model)].load(0, None)
        picked = random.Random(0).sample([row for row in rows if row["cv_score"] is not None], each)
        gaps = await asyncio.gather(*(gap(problem, row) for row in picked))
        print(data, model, f"{sum(g < 1e-9 for g in gaps)} of {each}, largest gap {max(gaps):.2g}")

    _together(
        check(*key, rows) for key, rows in read_logs(logs).items() if key[1] != published.CHANGED
    )


@app.command
def bounds(*models: str) -> None:
    """Run the reference search on the tasks of these models, by default all."""
    found = json.loads(regret.BOUNDS.read_bytes()) if models else {}

    async def search(name):
        found[name] = await _reference(TASKS[name].load(0, None), *BUDGETS[name.rpartition("-")[2]])

    _together(search(name) for name in TASKS if name.rpartition("-")[2] in (models or MODELS))
    _write(regret.BOUNDS, dict(sorted(found.items())))


async def _reference(problem, size: int, rounds: int) -> dict:
    chance, space = np.random.default_rng(0), problem.space

    def config(point):
        return {name: space[name].at(place) for name, place in zip(space, point, strict=True)}

    async def scored(point):
        try:
            return (await evaluate(config(point), SECONDS)).error, point.tolist()
        except TrialError:
            return math.inf, point.tolist()

    async with problem.evaluator() as evaluate:
        design = qmc.Sobol(len(space), seed=0).random(size)
        tried = await asyncio.gather(*map(scored, design))
        for number in range(rounds):
            best = [point for _, point in sorted(tried, key=lambda each: each[0])[:PARENTS]]
            parents = chance.choice(best, size // ROUND_SHARE)
            points = chance.normal(parents, FIRST_STEP * SHRINKING**number).clip(0, 1)
            tried += await asyncio.gather(*map(scored, points))
        lowest, point = min(tried, key=lambda each: each[0])
        held_out = await problem.test(config(point), SECONDS)
    highest = max(error for error, _ in tried if error < math.inf)
    # A constant errs on all but the commonest class, or by the variance of standardised targets.
    constant = 1 - problem.facts.commonest_share
    worst = float(f"{min(highest, constant):.10g}")
    return {"best": lowest, "worst": worst, "held_out": held_out, "config": config(point)}


def _together(jobs) -> None:
    async def main():
        await asyncio.gather(*jobs)

    asyncio.run(main())


def _write(path: Path, table: dict) -> None:
    lines = (f"{json.dumps(key)}:{json.dumps(table[key], separators=(',', ':'))}" for key in table)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    app()
