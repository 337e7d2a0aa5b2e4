"""Signs of the four ways in which VML fails (Xiao et al., App. C), read from a run's numbers."""

from collections import Counter
from statistics import median, pvariance

from vmlbench.methods.trace import Trace
from vmlbench.reporting.flags import Flags
from vmlbench.task import ACCURACY, MSE, Metric

MIN_STEPS = 4
MEANINGS = {
    "stuck": "Training levelled off at a poor fit, as it does in the wrong class of model.",
    "no pattern": "At the end of training, the description did no better than a constant answer.",
    "no values": "The learner often gave no answer, as it does when parameters have no values.",
    "overfitted": "The description fits the training data, and does far worse on the test.",
}


def flags(trace: Trace, metric: Metric) -> list[str]:
    """Name the flags of a run, going by the last quarter of its steps against the second."""
    if len(trace.steps) < MIN_STEPS or not trace.train:
        return []
    quarter = len(trace.steps) // 4
    earlier, late = trace.steps[quarter : 2 * quarter], trace.steps[-quarter:]
    answers = [prediction for step in late for prediction in step.predictions]
    found = ["no values"] if answers.count(None) > 0.1 * len(answers) else []

    regression = metric.compute is MSE.compute
    if not (regression or metric.compute is ACCURACY.compute):  # The thresholds suit these two.
        return found
    targets = [point.y for point in trace.train]
    constant = pvariance(targets) if regression else 1 - _majority(targets)

    def error(score: float | None) -> float:
        return float("inf") if score is None else score if regression else 1 - score

    before, now = (median(error(step.score) for step in steps) for steps in (earlier, late))
    test = error(trace.tests[-1].score) if trace.test else now
    if now >= 0.9 * constant > 0:
        found.append("no pattern")
    elif now > (0.15 if regression else 0.3) * constant:
        if now > 0.75 * before:
            found.append("stuck")
    elif test > (max(10 * now, 0.5 * constant) if regression else now + 0.2):
        found.append("overfitted")
    return found


def _majority(targets: list[object]) -> float:
    return max(Counter(map(str, targets)).values()) / len(targets)


FLAGS = Flags(MEANINGS, flags)
