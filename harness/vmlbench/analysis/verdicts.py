"""Whether paired runs bear a claim out. docs/reports.md states the rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from vmlbench.analysis.paired import ALPHA, Paired, holm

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
    reason: str = ""  # Why it is inconclusive, where the p-value doesn't say.


def judge(tasks: Sequence[Evidence], margin: float | None = None) -> list[Finding]:
    """Judge each task of a claim. With a `margin`, the claim is of no effect beyond it."""
    tests = [None if each.paired.obstacle else _test(each, margin) for each in tasks]
    corrected = holm([test and test[1] for test in tests])
    findings = []
    for each, test, p in zip(tasks, tests, corrected, strict=True):
        if not each.paired.pairs:
            findings.append(Finding(each, "not run"))
        elif test is None or p is None:
            findings.append(Finding(each, "inconclusive", reason=each.paired.obstacle))
        elif p >= ALPHA:
            reason = each.doubt or ("" if any(each.paired.gains) else "no difference")
            findings.append(Finding(each, "inconclusive", p, reason))
        elif reason := each.doubt or _silence(each.paired, test[0], margin):
            findings.append(Finding(each, "inconclusive", p, reason))
        else:
            findings.append(Finding(each, test[0], p))
    return findings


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


def _test(evidence: Evidence, margin: float | None) -> tuple[Verdict, float]:
    """Return the verdict that the mean points to, and its p-value."""
    gain = evidence.paired.gain
    if margin is None:
        edge = evidence.as_gain(evidence.by)
        holds = gain > edge
    else:
        edge = math.copysign(evidence.as_gain(margin), gain)
        holds = abs(gain) < abs(edge)
    return "supported" if holds else "contradicted", evidence.paired.p(edge)


def _silence(paired: Paired, verdict: Verdict, margin: float | None) -> str:
    """Missing answers only lower a side's score, so they can't decide a verdict against it."""
    first, second = paired.unanswered
    if margin is None:
        share = second if verdict == "supported" else first
    elif verdict == "supported":
        share = max(first, second)
    else:
        share = second if paired.gain > 0 else first
    return f"{share:.0%} unanswered" if share > MAX_UNANSWERED else ""
