"""Stored runs with given scores, for testing tables."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from vmlbench.chat import Usage
from vmlbench.methods.supervised import trace_of
from vmlbench.methods.trace import Test
from vmlbench.store.files import write_json
from vmlbench.store.records import FORMAT, Manifest, ModelRecord, Result, Spending
from vmlbench.store.runs import MANIFEST, StoredRun, write_result
from vmlbench.support.hashing import digest


def runs_of(arm, values, model="m", settings=None, created="2027", status="complete", **metrics):
    settings = settings or {}
    record = ModelRecord(model, model, {"name": model}) if isinstance(model, str) else model
    roles = ["learner", "optimizer"] if arm.method.name == "vml" else ["learner"]
    setup = digest([arm.task.name, arm.settings, model, settings, created])
    return [
        StoredRun(
            Path(),
            Manifest(
                format=FORMAT,
                id=f"{setup}-s{seed}",
                setup=setup,
                task=arm.task.name,
                method=arm.method.name,
                seed=seed,
                models=dict.fromkeys(roles, record),
                variant=arm.variant(settings),
                settings=arm.resolve(settings).model_dump(mode="json")
                | arm.task.options_in(settings),
                data={},
                templates={"learner": f"As worded in {created}."},
                created=created,
                vmlbench="",
            ),
            Result(status, metrics={arm.task.metric.name: value, "unanswered": 0.0, **metrics}),
        )
        for seed, value in enumerate(values)
    ]


def store(runs, results, details=None):
    """Write runs to a results folder, with no calls in their journals."""
    for run in runs:
        write_json(results / run.id / MANIFEST, run.manifest)
        write_result(results / run.id, run.result, details)


def store_predicted(arm, predictions, results, model="m"):
    """Write a run for each list of predictions for the task's test, with its score and details."""
    data = arm.task.load(0, None)
    runs = runs_of(arm, [data.score(data.test, each) for each in predictions], model)
    for run, each in zip(runs, predictions, strict=True):
        on_data = replace(run, manifest=structs.replace(run.manifest, data=data.digests))
        store([on_data], results, trace_of(data, [Test.of(0, data, each)]))


def erring(task, size):
    """Predictions with the first `size` labels wrong, or with every number off by `size`."""
    targets = [example.y for example in task.load(0, None).test]
    if task.metric.is_loss:
        return [y + size for y in targets]
    return [1 - y if n < size else y for n, y in enumerate(targets)]


def spending(runs, calls=10, failed=0, cost=None, seconds=1.0):
    spent = Spending(calls, Usage(1000, 100), cost, {"unreadable": failed}, {}, [], [], seconds)
    result = partial(structs.replace, spending={"learner": spent}, seconds=seconds)
    return [replace(run, result=result(run.result)) for run in runs]


def texts(table):
    return [[cell.text for cell in row] for row in table.rows]


def titled(tables, start):
    return next(table for table in tables if table.title.startswith(start))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
