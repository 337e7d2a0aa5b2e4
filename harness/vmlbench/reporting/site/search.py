"""The course of a hyperparameter search: its trials, and the best error so far."""

import json
from collections.abc import Iterator, Sequence

from vmlbench.hpo.searchers import Trial
from vmlbench.hpo.tuning import best_of
from vmlbench.reporting.site.course import Calls, Chart, Course, Part, Row, Series
from vmlbench.reporting.table import DASH
from vmlbench.reporting.text import counted
from vmlbench.task import Metric


def search_course(trials: Sequence[Trial], metric: Metric, calls: Calls) -> Course:
    best, so_far = best_of(trials), list(_best_so_far(trials))
    names = list(dict.fromkeys(name for trial in trials for name in trial.config or {}))
    tested = any(trial.test_error is not None for trial in trials)

    def row(n: int, trial: Trial) -> Row:
        calls.take(f"trial/{n}")  # The row says what its fit gave.
        errors = [trial.error, so_far[n], *([trial.test_error] if tested else [])]
        values = map((trial.config or {}).get, names)
        marks = {"best": trial is best, "repeated": trial.repeated, "partly trained": trial.partial}
        remark = ", ".join(filter(None, [trial.failure, *(m for m in marks if marks[m])]))
        return Row(
            [str(n + 1), *map(_text, errors), remark, *map(_text, values)],
            calls.take(f"propose/{n}", replies_only=True),
            "best" if trial is best else "wrong" if trial.error is None else "",
        )

    errors = (
        ["Validation error", "Best so far", "Test error"] if tested else ["Error", "Best so far"]
    )
    failed = sum(trial.error is None for trial in trials)
    part = Part(
        "trials",
        "Trials",
        counted(len(trials), "trial"),
        fault=f"{failed} failed" if failed else "",
        columns=["Trial", *errors, "Remark", *names],
        rows=[row(n, trial) for n, trial in enumerate(trials)],
        is_open=True,
    )
    lowest = [(n, error, f"trials.{n}") for n, error in enumerate(so_far, 1) if error is not None]
    each = [(n, trial.error, f"trials.{n}") for n, trial in enumerate(trials, 1)]
    series = [Series("best so far", "stairs", lowest), Series("trial", "points", each)]
    chart = Chart(f"{errors[0]} by trial", "Trial", series, metric.heavy_tailed)
    outcome = (
        ("The best configuration", json.dumps(best.config, ensure_ascii=False)) if best else None
    )
    return Course([part], outcome, chart)


def _best_so_far(trials: Sequence[Trial]) -> Iterator[float | None]:
    best = None
    for trial in trials:
        best = best_of([best, trial] if best else [trial])
        yield best.error if best else None


def _text(value: object) -> str:
    if value is None:
        return DASH
    return f"{value:.4g}" if isinstance(value, float) else str(value)
