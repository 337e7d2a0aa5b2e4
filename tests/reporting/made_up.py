"""Stored runs with given scores, for testing tables."""

from pathlib import Path

from vmlbench.hashing import digest
from vmlbench.store.records import FORMAT, Manifest, ModelRecord, Result
from vmlbench.store.runs import StoredRun


def runs_of(arm, values, model="m", settings=None, created="2027", status="complete", **metrics):
    settings = settings or {}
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
                models=dict.fromkeys(roles, ModelRecord(model, model, {"name": model})),
                variant=arm.variant(settings),
                settings=arm.resolve(settings).model_dump(mode="json"),
                data={},
                templates={},
                created=created,
                vmlbench="",
            ),
            Result(status, metrics={arm.task.metric.name: value, "unanswered": 0.0, **metrics}),
        )
        for seed, value in enumerate(values)
    ]
