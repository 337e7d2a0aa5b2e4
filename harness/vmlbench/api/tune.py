"""`vmlbench tune`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vmlbench.errors import UsageError, unknown
from vmlbench.hpo.methods import Defaults, Search
from vmlbench.hpo.space import Config
from vmlbench.own.request import TABLE_KEYS, DataFrame
from vmlbench.own.search_layout import best_trial, search_suite
from vmlbench.own.search_request import read_search
from vmlbench.registry import Registry
from vmlbench.runner.runner import Runner
from vmlbench.runner.selection import Selection
from vmlbench.runner.summary import RunSummary
from vmlbench.suite import Arm
from vmlbench.support.names import listed

TUNERS = ("defaults", "random", "tpe", "gp", "flaml-tune", "tuner", "llm", "llm-tuner")


@dataclass(frozen=True)
class TuneSummary(RunSummary):
    """The best trial is that with the lowest cross-validated error. A dry run has none."""

    best_config: Config | None = None  # Empty if no trial beat the estimator's defaults.
    best_error: float | None = None
    test_error: float | None = None  # On the held-out rows.
    best_estimator: Any = field(default=None, repr=False)  # Not fitted.


def tune(
    table: str | Path | DataFrame,
    *,
    target: str,
    space: str | Path | Mapping[str, Any],
    estimator: Any = None,
    test: str | Path | DataFrame | None = None,
    metric: str | None = None,
    method: str | Sequence[str] = (),
    trials: int | None = None,
    seeds: int = 3,
    settings: Mapping[str, Any] | None = None,
    dry_run: bool = False,
    **options: Any,
) -> TuneSummary:
    """Compare tuners on a table, and return their runs and tables with the best configuration.

    `space` is a TOML file, or what one has under `[space]`. `estimator` is one of scikit-learn or
    XGBoost, its class or its name. `options` are those of `Runner`, such as `model` and `max_cost`.
    """
    for name in options.keys() - Runner.__dataclass_fields__.keys():
        raise unknown("argument", name, Runner.__dataclass_fields__)
    runner = Runner(**options)
    Selection(seeds=seeds)  # It checks their number.
    settings = {**(settings or {}), **({} if trials is None else {"trials": trials})}
    methods = _methods(listed(method) or TUNERS, settings)
    keys = {key: settings[key] for key in settings.keys() & TABLE_KEYS}
    given = {"table": table, "target": target, "test": test, "metric": metric}
    search = read_search(keys | {k: v for k, v in given.items() if v is not None}, space, estimator)
    task = search.task()
    arms = [Arm(task, each, 1 if isinstance(each, Defaults) else seeds) for each in methods]
    start = runner.estimate if dry_run else runner.run
    summary = start(search_suite(search, arms), selection=Selection(method=method))
    if not (best := best_trial(summary.runs)):
        return TuneSummary(**vars(summary))
    _, trial = best
    return TuneSummary(
        **vars(summary),
        best_config=trial.config,
        best_error=trial.error,
        test_error=trial.test_error,
        best_estimator=search.estimator.build(trial.config or {}),
    )


def _methods(names: Sequence[str], settings: Mapping[str, Any]) -> list[Search]:
    installed = Registry.installed().methods.items()
    tuners = {name: kind for name, kind in installed if issubclass(kind, Search)}
    for name in names:
        if name not in tuners:
            raise UsageError(f"{name!r} is no tuner. Choose from {', '.join(tuners)}.")
    kinds = [tuners[name] for name in dict.fromkeys(names)]
    valid = TABLE_KEYS | {key for kind in kinds for key in kind.model_fields}
    for key in settings.keys() - valid:
        raise unknown("setting", key, sorted(valid))
    return [kind.with_settings(settings) for kind in kinds]
