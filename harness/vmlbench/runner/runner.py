"""The one way from suites to results."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Self
from uuid import uuid4

from rich.console import Console

from vmlbench.analysis.gaps import Paths
from vmlbench.backends.base import Backend
from vmlbench.backends.budget import Budget
from vmlbench.backends.gateway import Gateway
from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.errors import UsageError
from vmlbench.events import Callback
from vmlbench.own.model_notes import keep_model_notes
from vmlbench.own.request import Asked, Wanted, read_request
from vmlbench.own.stored import OwnFolder
from vmlbench.prompts import PromptLibrary
from vmlbench.registry import Registry
from vmlbench.reporting.terminal import open_console
from vmlbench.runner.callbacks import Callbacks
from vmlbench.runner.consent import consent_to
from vmlbench.runner.matrix import Matrix
from vmlbench.runner.models import Models
from vmlbench.runner.notices import say, tell_reasons
from vmlbench.runner.plan import plan
from vmlbench.runner.reconciling import put_under_cap
from vmlbench.runner.resuming import open_jobs
from vmlbench.runner.selection import Selection
from vmlbench.runner.summary import RunSummary
from vmlbench.runner.workspace import LOCAL, Workspace
from vmlbench.store.ledger import Ledger
from vmlbench.store.runs import REBUILD
from vmlbench.suite import Suite
from vmlbench.support.names import listed

EVERYTHING = Selection()


@dataclass(frozen=True, eq=False)
class Runner:
    """Runs suites into a results folder, with given models and under one cap.

    The fields are the options of `vmlbench run`, and `quiet` turns off progress and notices. A cap
    holds for all that this runner is asked to run, and that any other runner with the same
    `account` and results folder is, in any process. Models are released after each `run`, or, in a
    `with` block, at its end.
    """

    model: str | Sequence[str] = ()
    _: KW_ONLY
    optimizer: str | None = None
    results: str | Path = "results"
    models_file: str | Path | None = None
    prompts: str | Path | None = None
    data_dir: str | Path | None = None
    concurrency: int | None = None
    max_cost: float | None = None
    max_calls: int | None = None
    ray: str | None = None
    callbacks: Sequence[Callback] = ()
    quiet: bool = False
    account: str | None = None

    def __post_init__(self) -> None:
        if self.max_cost is not None and not 0 <= self.max_cost < math.inf:
            raise UsageError(f"--max-cost takes US dollars, from 0 up, not {self.max_cost}.")
        if self.max_calls is not None and self.max_calls < 0:
            raise UsageError(f"--max-calls takes a number from 0 up, not {self.max_calls}.")
        if self.concurrency is not None and self.concurrency < 1:
            raise UsageError(f"--concurrency must be 1 or more, not {self.concurrency}.")
        if self.data_dir and not Path(self.data_dir).is_dir():
            raise UsageError(f"{self.data_dir} is not a folder. Check --data-dir.")
        if callable(self.callbacks) or not all(map(callable, self.callbacks)):
            raise UsageError("callbacks takes a list of functions, as in callbacks=[print].")

    def __enter__(self) -> Self:
        self._models.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._models.close()

    def run(self, *suites: Wanted, selection: Selection = EVERYTHING) -> RunSummary:
        """Run suites, or resume them, and return their runs and tables."""
        callbacks = Callbacks(self.callbacks, self._console)
        with self:
            asked, matrix = self._open(suites, selection)
            paths = self._paths(asked)
            models = [backend.model for cast in self.casts(asked) for backend in cast.values()]
            with consent_to(matrix.jobs, self._budget, self._account, self._console):
                matrix.workspace.prepare()
                asked.save(matrix.workspace.results)
                keep_model_notes(paths, models)
                put_under_cap(matrix.jobs, self._budget)
                calls = matrix.finish(self._models.loop, self._budget, callbacks.send, self.ray)
        specs = {model.spec for model in models}
        summary = matrix.summary(asked.suites, specs, selection.seeds, calls, paths)
        callbacks.raise_first_error()
        return summary

    def estimate(self, *suites: Wanted, selection: Selection = EVERYTHING) -> RunSummary:
        """Return what `run` still needs, in runs, calls, tokens and dollars. Nothing is written."""
        with self:
            _, matrix = self._open(suites, selection)
            return matrix.estimate()

    def casts(self, asked: Asked | None = None) -> list[dict[str, Backend]]:
        """Return each model's backends by role. A suite's file may name the models."""
        asked = asked or Asked({})
        if not asked.needs_model:
            return [{}]
        own = asked.suites[0].default_model if len(asked.suites) == 1 else ""
        specs = listed(self.model) or asked.models or [own or DEFAULT_MODEL]
        models_file = _path(self.models_file or asked.models_file)
        return self._models.casts(specs, self.optimizer or asked.optimizer, models_file)

    def _paths(self, asked: Asked) -> Paths:
        models_file = _path(self.models_file or asked.models_file)
        prompts = _path(self.prompts or asked.prompts)
        return Paths(Path(self.results), models_file, prompts, _path(self.data_dir))

    def _open(self, suites: Sequence[Wanted], selection: Selection) -> tuple[Asked, Matrix]:
        workspace, registry = Workspace(Path(self.results)), self._registry
        options, methods = selection.table_options, listed(selection.method)
        asked = read_request(
            suites, registry, options, selection.settings, methods, workspace.results
        )
        for note in asked.notes:
            say(self._console, note)
        wanted = asked.suites
        if not (self.model or self.optimizer or asked.models):
            wanted = self._without_model(asked, methods)
        casts = self.casts(asked)
        library = PromptLibrary(registry.prompts, _path(self.prompts or asked.prompts))
        selection = replace(selection, settings=asked.settings)
        runs = plan(wanted, casts, selection, library, _path(self.data_dir))
        # New gateways, so that a model which an earlier call had to stop is tried again.
        gateway = cache(partial(Gateway, concurrency=self.concurrency, budget=self._budget))
        opening = open_jobs(runs, gateway, workspace, rescore=selection.rescore)
        jobs = self._models.loop.wait_for(opening)
        # A table's methods are there to be compared, so none is left out.
        if options and (unfit := next((job for job in jobs if job.skip_reason), None)):
            cause = f"{unfit.run.manifest.method} can't run on {unfit.skip_reason}"
            raise UsageError(f"{cause} Or choose methods with --method.")
        tell_reasons(self._console, "skipped", (job.skip_reason for job in jobs))
        mended = (job for job in jobs if job.result.status == "damaged" and not job.fault)
        tell_reasons(
            self._console, "to rebuild", (j.result.reason.removesuffix(REBUILD) for j in mended)
        )
        return asked, Matrix(jobs, workspace, self._console)

    def _without_model(self, asked: Asked, methods: Sequence[str]) -> list[Suite]:
        """Leave out the runs that wait for a model to be named, unless their method was."""
        suites = []
        for suite in asked.suites:
            if suite.model_optional and not methods and any(arm.prompts for arm in suite.arms):
                say(self._console, f"{suite.name}: Name a model with --model to add an LLM's runs.")
                suite = replace(suite, arms=[arm for arm in suite.arms if not arm.prompts])
            suites.append(suite)
        asked.needs_model = any(
            arm.prompts or not suite.model_optional
            for suite in suites
            for arm in suite.arms
            if not methods or arm.method.name in methods
        )
        return suites

    @cached_property
    def _budget(self) -> Budget:
        ledger = Ledger(OwnFolder.results_around(Path(self.results)) / LOCAL)
        return Budget(ledger, self.max_cost, self.max_calls, self.account)

    @cached_property
    def _account(self) -> str:
        return self.account or uuid4().hex

    @cached_property
    def _registry(self) -> Registry:
        return Registry.installed()

    @cached_property
    def _models(self) -> Models:
        return Models(self._registry.backends)

    @cached_property
    def _console(self) -> Console:
        console = open_console(stderr=True)
        console.quiet = self.quiet
        return console


def _path(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path)
