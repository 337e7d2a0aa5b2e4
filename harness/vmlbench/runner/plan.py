"""Planning: the distinct runs that a set of suites asks for. It spends and writes nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vmlbench.backends.base import Backend
from vmlbench.backends.failures import SHORTER_PROMPTS
from vmlbench.context import CURVES
from vmlbench.method import Calls, Method
from vmlbench.prompts import PromptLibrary
from vmlbench.runner.budgeting import calls_within_budget, check_is_bound
from vmlbench.runner.framing import answer_kind, framing
from vmlbench.runner.selection import Selection
from vmlbench.store.identity import identify
from vmlbench.store.records import FORMAT, Manifest, ModelRecord
from vmlbench.suite import Suite
from vmlbench.support.hashing import digest
from vmlbench.task import Data, Task

GUESS_ERROR = 1.25  # A prompt that is guessed to be less far over the context is tried.


@dataclass(frozen=True)
class PlannedRun:
    manifest: Manifest
    method: Method
    data: Data
    backends: Mapping[str, Backend]  # By role.
    tests: frozenset[str]

    @cached_property
    def calls(self) -> list[Calls]:
        return calls_within_budget(self.method, self.data, self.tests, self.backends)

    @cached_property
    def skip_reason(self) -> str:
        """Why its models can't do the run, or nothing if they can."""
        reasons = (_obstacle(calls, self.backends[calls.role]) for calls in self.calls)
        return next(filter(None, reasons), "")


def _obstacle(calls: Calls, backend: Backend) -> str:
    profile, spec = backend.profile(), backend.model.spec
    if lacking := sorted(calls.needs - profile.capabilities):
        return f"{spec}: It takes no {' or '.join(lacking)}."
    if profile.max_images and calls.images > profile.max_images:
        return (
            f"{spec}: It takes {profile.max_images} images in a call, and this run sends "
            f"{calls.images}. Send fewer with --set history=0, batch_size=N or train_size=N."
        )
    if (room := backend.context_tokens()) and calls.text_tokens > GUESS_ERROR * room:
        return (
            f"{spec}: Its context holds {room:,} tokens, and this run's prompts have about "
            f"{calls.text_tokens:,}. {SHORTER_PROMPTS}"
        )
    return ""


def plan(
    suites: Iterable[Suite],
    casts: Sequence[Mapping[str, Backend]],
    selection: Selection,
    prompts: PromptLibrary,
    data_dir: Path | None,
) -> list[PlannedRun]:
    """List each run once. A cast gives a model to every role, and a run takes those it needs."""
    runs: dict[str, PlannedRun] = {}

    @cache
    def load(task: Task[Any], seed: int, /, **options: Any) -> Any:
        return task.load(seed, data_dir, **options)

    @cache
    def framed(task: Task[Any], prompted: bool, /, **options: Any) -> dict[str, str]:
        return framing(task, load(task, 0, **options), prompted=prompted)

    record = cache(_model_record)
    abilities = [{role: cast[role].profile().capabilities for role in cast} for cast in casts]
    for arm in selection.arms(suites):
        asked, options = arm.resolve(selection.settings), arm.task.options_in(selection.settings)
        tests = CURVES | arm.tests if selection.curves else arm.tests
        for cast, capabilities in zip(casts, abilities, strict=True):
            method = asked.adapted(capabilities)
            variant = method.differences(method.with_settings(arm.task.settings))
            variant |= {key: value for key, value in options.items() if value != arm.settings[key]}
            kind = answer_kind(load(arm.task, 0, **options))
            if own := prompts.own(method.templates(), kind):
                variant["prompts"] = f"#{digest(own)[:6]}"
            templates = prompts.sources(method.templates(), kind)
            for seed in range(selection.seeds or arm.seeds):
                data = load(arm.task, seed, **options)
                roles = sorted({calls.role for calls in method.calls(data, tests)})
                if roles:
                    check_is_bound(method, data, {**arm.task.settings, **selection.settings})
                models = {role: record(cast[role]) for role in roles}
                manifest = Manifest(
                    format=FORMAT,
                    id="",
                    setup="",
                    task=arm.task.name,
                    method=method.name,
                    seed=seed,
                    models=models,
                    variant=variant,
                    settings=method.model_dump(mode="json") | options,
                    data=data.digests,
                    templates=templates,
                    created=datetime.now(UTC).isoformat(timespec="seconds"),
                    vmlbench=_release(),
                    version=type(method).version,
                    framing=framed(arm.task, bool(roles), **options),
                )
                manifest = identify(manifest)
                run = PlannedRun(manifest, method, data, {r: cast[r] for r in roles}, tests)
                earlier = runs.get(manifest.id, run)
                runs[manifest.id] = replace(earlier, tests=earlier.tests | tests)
    return list(runs.values())


@cache
def _release() -> str:
    return version("vmlbench")


def _model_record(backend: Backend) -> ModelRecord:
    model, profile = backend.model, backend.profile()
    identity = {**model.identity, "revision": profile.revision}
    if profile.precision:
        identity["precision"] = profile.precision
    price = model.price.model_dump(exclude_none=True) if model.price else {}
    return ModelRecord(model.spec, model.display_name or model.spec, identity, price)
