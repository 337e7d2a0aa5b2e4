"""Ready marks and panels for figures."""

from collections.abc import Mapping, Sequence
from math import fsum
from typing import Literal

from vmlbench.methods.trace import Step, Test, Trace, unanswered
from vmlbench.reporting.figure import Line, Panel
from vmlbench.reporting.scores import MAX_UNANSWERED, Scores
from vmlbench.store.runs import StoredRun
from vmlbench.task import MSE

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


def learning_curve(run: StoredRun, on: Literal["batch", "test"] = "batch") -> Curve:
    """A learning run's score by step: on the batch before its update, or on the test after it.

    A step has no MSE if silence, which is scored as the training mean, would decide it.
    """
    trace = Trace.read(run.details())
    scored: Mapping[int, Step | Test] = (
        {test.step: test for test in trace.tests}
        if on == "test"
        else dict(enumerate(trace.steps, 1))
    )
    most = MAX_UNANSWERED if MSE.name in run.result.metrics else 1
    return {n: None if unanswered(s.predictions) > most else s.score for n, s in scored.items()}


def training_panel(
    series: Mapping[str, Scores], title: str = "", on: Literal["batch", "test"] = "batch"
) -> Panel:
    """Training curves, in a colour for each label of `series`."""
    lines = [
        line
        for label, scores in series.items()
        for line in runs_and_mean([learning_curve(run, on) for run in scores.runs], label)
    ]
    is_loss = any(scores.metric.is_loss for scores in series.values())
    y_label = f"{'Test' if on == 'test' else 'Training'} {'MSE' if is_loss else 'accuracy'}"
    return Panel(lines, title, "Step", y_label, log_y=is_loss, percent=not is_loss)
