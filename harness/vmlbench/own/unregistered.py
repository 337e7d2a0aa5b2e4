"""Arms for runs that no known suite has, such as those of a method in a user's script."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from pydantic import create_model

from vmlbench.context import Context
from vmlbench.errors import UsageError
from vmlbench.hpo.problem import BEST_ERROR
from vmlbench.learning.metrics import METRICS
from vmlbench.method import Method
from vmlbench.registry import Registry
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm, Suite
from vmlbench.task import Task

KNOWN_METRICS = (*METRICS.values(), BEST_ERROR)


class _AbsentMethod(Method, frozen=True):
    """A method of which only the name and the settings are known."""

    async def run(self, context: Context[Any]) -> NoReturn:
        raise UsageError(f"The method {self.name} is not installed.")


def unregistered_arms(
    runs: Sequence[StoredRun], arms: Sequence[Arm], registry: Registry
) -> Iterator[Arm]:
    """Go by the manifests. A task is left out if neither it nor its metric is known here."""
    known = {(arm.task.name, arm.method.name) for arm in arms}
    tasks = registry.tasks | {arm.task.name: arm.task for arm in arms}
    methods = registry.methods | {arm.method.name: type(arm.method) for arm in arms}
    for run in {run.manifest.setup: run for run in runs if run.complete}.values():
        manifest = run.manifest
        if (manifest.task, manifest.method) in known:
            continue
        protocol = manifest.settings | dict.fromkeys(manifest.variant)
        plain = {key: value for key, value in protocol.items() if key not in manifest.variant}
        if task := tasks.get(manifest.task) or _absent_task(run, plain):
            kind = methods.get(manifest.method) or _absent_method(run, protocol)
            with suppress(UsageError):  # Today's method may not take those settings.
                yield Arm(task, kind.restore(manifest.settings))


def with_guests(suite: Suite, runs: Sequence[StoredRun], registry: Registry) -> Suite:
    """Give an open suite an arm for each other method that has run on its tasks."""
    if not suite.is_open:
        return suite
    seeds = {arm.task.name: arm.seeds for arm in suite.arms}
    guests = unregistered_arms([r for r in runs if r.manifest.task in seeds], suite.arms, registry)
    return replace(
        suite, arms=[*suite.arms, *(replace(a, seeds=seeds[a.task.name]) for a in guests)]
    )


def _absent_method(run: StoredRun, defaults: Mapping[str, Any]) -> type[Method]:
    fields: dict[str, Any] = {key: (Any, value) for key, value in defaults.items()}
    kind = create_model("Absent", __base__=_AbsentMethod, **fields)
    kind.name, kind.version = run.manifest.method, run.manifest.version
    return kind


def _absent_task(run: StoredRun, settings: Mapping[str, Any]) -> Task[Any] | None:
    def load(seed: int, data_dir: Path | None) -> NoReturn:
        raise UsageError(f"The task {run.manifest.task} is not installed.")

    named = run.manifest.framing.get("metric")  # Format 1 doesn't name it.
    fitting = (m for m in KNOWN_METRICS if m.name in ([named] if named else run.result.metrics))
    metric = next(fitting, None)
    return Task(run.manifest.task, metric, load, settings) if metric else None
