"""`vmlbench run`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vmlbench.events import Callback
from vmlbench.own.request import DataFrame, Wanted
from vmlbench.runner.runner import Runner
from vmlbench.runner.selection import Selection
from vmlbench.runner.summary import RunSummary


def run(
    *suites: Wanted,
    model: str | Sequence[str] = (),
    optimizer: str | None = None,
    target: str | None = None,
    test: str | Path | DataFrame | None = None,
    metric: str | None = None,
    prior: str | None = None,
    task: str | Sequence[str] = (),
    method: str | Sequence[str] = (),
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    curves: bool = False,
    rescore: bool = False,
    results: str | Path = "results",
    models_file: str | Path | None = None,
    prompts: str | Path | None = None,
    data_dir: str | Path | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    max_calls: int | None = None,
    ray: str | None = None,
    dry_run: bool = False,
    callbacks: Sequence[Callback] = (),
    quiet: bool = False,
) -> RunSummary:
    """Run suites, or resume them, and return their runs and tables.

    The arguments are the options of `vmlbench run`, with `settings` for `--set`. `callbacks` get
    the runs' events, and `quiet` turns off progress and notices.
    """
    runner = Runner(
        model,
        optimizer=optimizer,
        results=results,
        models_file=models_file,
        prompts=prompts,
        data_dir=data_dir,
        concurrency=concurrency,
        max_cost=max_cost,
        max_calls=max_calls,
        ray=ray,
        callbacks=callbacks,
        quiet=quiet,
    )
    settings = {**(settings or {}), **({} if prior is None else {"prior": prior})}
    selection = Selection(
        target=target,
        test=test,
        metric=metric,
        task=task,
        method=method,
        seeds=seeds,
        settings=settings,
        curves=curves,
        rescore=rescore,
    )
    start = runner.estimate if dry_run else runner.run
    return start(*suites, selection=selection)
