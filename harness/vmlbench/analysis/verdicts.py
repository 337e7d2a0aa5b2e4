"""Whether paired runs bear a claim out. docs/scores.md states the rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from vmlbench.analysis.chance import ALPHA
from vmlbench.analysis.correction import corrected
from vmlbench.analysis.paired import Paired

Verdict = Literal["supported", "contradicted", "inconclusive", "not run"]
MAX_UNANSWERED = 0.1  # On the side that a verdict goes against.


@dataclass(frozen=True)
class Evidence:
    """The runs for one task of a claim."""

    label: str
    paired: Paired
    by: float | None = None  # How much better the first side must be.
    doubt: str = ""  # Why these runs say nothing about the claim.

    def as_gain(self, size: float | None) -> float:
        """A size is a factor for a heavy-tailed metric, and else a difference."""
        if size is None:
            return 0.0
        return math.log(size) if self.paired.metric.heavy_tailed else size


@dataclass(frozen=True)
class Finding:
    evidence: Evidence
    verdict: Verdict
    p: float | None = None
    reason: str = ""  # Why it is inconclusive, or what would help.


def judge(tasks: Sequence[Evidence], margin: float | None = None) -> list[Finding]:
    """Judge each task of a claim. With a `margin`, the claim is of no effect beyond it."""
    p_values = corrected([(each.paired, _edge(each, margin)) for each in tasks])
    return [_finding(each, p, margin) for each, p in zip(tasks, p_values, strict=True)]


def overall(findings: Sequence[Finding], margin: float | None = None) -> Verdict:
    """Sum up a claim's tasks. A claim of no effect must hold on each one that was run."""
    verdicts = {finding.verdict for finding in findings} - {"not run"}
    if margin is None:
        clear = verdicts - {"inconclusive"}
    else:
        clear = verdicts & {"contradicted"} or verdicts
    if len(clear) == 1:
        return clear.pop()
    return "inconclusive" if verdicts else "not run"


def _edge(evidence: Evidence, margin: float | None) -> float:
    """The gain at which the verdict turns."""
    if margin is None or evidence.paired.obstacle:
        return evidence.as_gain(evidence.by)
    return math.copysign(evidence.as_gain(margin), evidence.paired.gain)


def _finding(evidence: Evidence, p: float | None, margin: float | None) -> Finding:
    paired, edge = evidence.paired, _edge(evidence, margin)
    if not paired.pairs:
        return Finding(evidence, "not run")
    if p is None:
        return Finding(evidence, "inconclusive", reason=paired.obstacle)
    holds = paired.gain > edge if margin is None else abs(paired.gain) < abs(edge)
    verdict: Verdict = "supported" if holds else "contradicted"
    reason = evidence.doubt or _silence(paired, verdict, margin)
    if p >= ALPHA:
        reason = reason or paired.remedy(edge)
    return Finding(evidence, "inconclusive" if reason else verdict, p, reason)


def _silence(paired: Paired, verdict: Verdict, margin: float | None) -> str:
    """Missing answers only lower a side's score, so they can't decide a verdict against it."""
    first, second = paired.unanswered
    if paired.forfeits:
        return ""
    if margin is None:
        share = second if verdict == "supported" else first
    elif verdict == "contradicted":
        share = second if paired.gain > 0 else first
    elif paired.failures:  # The other seeds can't show that the sides are alike.
        return paired.failures
    else:
        share = max(first, second)
    return f"{share:.0%} unanswered" if share > MAX_UNANSWERED else ""
