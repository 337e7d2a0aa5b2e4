"""Ready marks and panels for figures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from math import fsum
from typing import Literal

from vmlbench.analysis.scores import Scores
from vmlbench.hpo.tuning import read_trials
from vmlbench.learning.dataset import unanswered
from vmlbench.methods.trace import Step, Test, Trace
from vmlbench.reporting.figure import Line, Panel
from vmlbench.store.runs import StoredRun
from vmlbench.task import Metric

Curve = Mapping[int, float | None]


def runs_and_mean(curves: Sequence[Curve], label: str, *, stairs: bool = False) -> list[Line]:
    """A thin line for each run, and a thick one for their mean where every run has a value."""
    if not curves:
        return []
    lines = [Line(list(curve), list(curve.values()), label, "thin", stairs) for curve in curves]
    steps = sorted({step for curve in curves for step in curve})
    known = [[y for curve in curves if (y := curve.get(step)) is not None] for step in steps]
    means = [fsum(y / len(ys) for y in ys) if len(ys) == len(curves) else None for ys in known]
    return [*lines, Line(steps, means, label, "thick", stairs)]


def best_so_far(series: Mapping[str, Scores]) -> list[Line]:
    """Each searcher's mean alone: thin lines for so many would hide them."""
    lines = []
    for label, scores in series.items():
        ranks = ([trial.rank for trial in read_trials(run.details())] for run in scores.runs)
        curves = [dict(enumerate(accumulate(errors, min), 1)) for errors in ranks]
        lines += runs_and_mean(curves, label, stairs=True)[-1:]
    return lines


def learning_curve(run: StoredRun, metric: Metric, on: Literal["batch", "test"] = "batch") -> Curve:
    """A learning run's score by step: on the batch before its update, or on the test after it.

    A step with more unanswered than the metric allows has no score.
    """
    trace = Trace.read(run.details())
    scored: Mapping[int, Step | Test] = (
        {test.step: test for test in trace.tests}
        if on == "test"
        else dict(enumerate(trace.steps, 1))
    )
    most = metric.max_unanswered
    return {n: None if unanswered(s.predictions) > most else s.score for n, s in scored.items()}


def training_panel(
    series: Mapping[str, Scores], title: str = "", on: Literal["batch", "test"] = "batch"
) -> Panel:
    """Training curves, in a colour for each label of `series`."""
    lines, panel = [], Panel([], title, "Step")
    for label, scores in series.items():
        metric = scores.metric
        lines += runs_and_mean([learning_curve(run, metric, on) for run in scores.runs], label)
        y_label = f"{'Test' if on == 'test' else 'Training'} {metric.title}"
        panel = replace(
            panel, y_label=y_label, log_y=metric.heavy_tailed, percent=metric.is_percent
        )
    return replace(panel, marks=lines)
