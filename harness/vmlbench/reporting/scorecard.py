"""The sources' claims, judged for each model. docs/reports.md states the rule."""

import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from typing import Literal, TypeVar, get_args

from vmlbench.reporting.board import Board, Entrant
from vmlbench.reporting.cells import arrow, percent
from vmlbench.reporting.claims import Beats, Claim, LargerIsBetter
from vmlbench.reporting.gaps import run_options
from vmlbench.reporting.paired import ALPHA, COLUMNS, RULE, Paired, holm
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.store.records import models_label, settings_label
from vmlbench.suite import Suite
from vmlbench.task import Metric

Verdict = Literal["supported", "contradicted", "inconclusive", "not run"]
ContrastT = TypeVar("ContrastT", Beats, LargerIsBetter)
ACROSS_MODELS = "model against model"
NOTE = (
    "Beneath a verdict are those of its tasks. A claim is supported if a task supports it and none "
    "contradicts it, and contradicted in the opposite case. Inconclusive: these runs can't tell."
)
SIZE_NOTE = "A model's size is read from its name or display name, as in 70B."
SIDES_NOTE = "The first side is the one that the claim favours, or names first."


@dataclass(frozen=True)
class Finding:
    label: str
    paired: Paired
    verdict: Verdict
    p: float | None


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    findings: Sequence[Finding]
    departures: str = ""

    @property
    def verdict(self) -> Verdict:
        verdicts = {finding.verdict for finding in self.findings} - {"not run"}
        if len(clear := verdicts - {"inconclusive"}) == 1:
            return clear.pop()
        return "inconclusive" if verdicts else "not run"

    @property
    def lacks_runs(self) -> bool:
        return not self.findings or any(not finding.paired.pairs for finding in self.findings)

    @property
    def title(self) -> str:
        return self.claim.text + (f" [{self.departures}]" if self.departures else "")


def judge(claim: Claim, contrasts: Sequence[tuple[str, Paired]]) -> list[Finding]:
    tests = [None if paired.obstacle else _test(claim, paired) for _, paired in contrasts]
    corrected = holm([test and test[1] for test in tests])
    findings = []
    for (label, paired), test, p in zip(contrasts, tests, corrected, strict=True):
        verdict: Verdict = "inconclusive" if paired.pairs else "not run"
        if test and p is not None and p < ALPHA:
            verdict = test[0]
        findings.append(Finding(label, paired, verdict, p))
    return findings


def _test(claim: Claim, paired: Paired) -> tuple[Verdict, float]:
    """Return the verdict that the mean points to, and its p-value."""
    if claim.margin is None:
        return "supported" if paired.gain > 0 else "contradicted", paired.p()
    margin = math.log(claim.margin) if paired.metric.heavy_tailed else claim.margin
    nearest_edge = math.copysign(margin, paired.gain)
    return "supported" if abs(paired.gain) < margin else "contradicted", paired.p(nearest_edge)


def scorecard(suites: Sequence[Suite], board: Board) -> Iterator[Table]:
    """For each model, a table of verdicts and one of the evidence for them."""
    entrants = board.entrants([arm for suite in suites for arm in suite.arms])
    models = {models_label(each.models): each.specs for each in entrants if each.models}
    if not models:
        return
    claims = [
        (claim, _suites_for(claim, suite, suites)) for suite in suites for claim in suite.claims
    ]
    by_arms = [(c, needs, _by_model(c, board)) for c, needs in claims if _of_kind(c, Beats)]
    for model in sorted(models) if by_arms else ():
        judged = [
            (judgement, needs)
            for claim, needs, found in by_arms
            for judgement in found.get(model) or [Judgement(claim, [])]
        ]
        yield from _tables(model, judged, run_options(models[model], {}, None))
    judged = [
        (Judgement(claim, judge(claim, [p for c in contrasts for p in _by_size(c, board)])), needs)
        for claim, needs in claims
        if (contrasts := _of_kind(claim, LargerIsBetter))
    ]
    if judged:
        yield from _tables(ACROSS_MODELS, judged, ("--model", "SMALLER", "--model", "LARGER"))


def _tables(
    name: str, judged: Sequence[tuple[Judgement, list[str]]], options: Sequence[str]
) -> Iterator[Table]:
    lacking = dict.fromkeys(suite for each, needs in judged if each.lacks_runs for suite in needs)
    commands = [shlex.join(["vmlbench", "run", *lacking, *options])] if lacking else []
    judgements = [judgement for judgement, _ in judged]
    yield _verdicts(name, judgements, commands)
    if sections := [_evidence(each) for each in judgements if each.verdict != "not run"]:
        columns = ["Task", *COLUMNS, "Verdict"]
        yield Table(f"Evidence: {name}", columns, sections, [RULE, SIDES_NOTE])


def _suites_for(claim: Claim, home: Suite, suites: Sequence[Suite]) -> list[str]:
    """Name the suites that run a claim's arms: its own, and the smallest that have the rest."""
    candidates = [home, *sorted(suites, key=lambda suite: len(suite.arms))]
    return [
        next(
            (suite for suite in candidates if any(a.key == arm.key for a in suite.arms)), home
        ).name
        for contrast in claim.contrasts
        for arm in contrast.arms
    ]


def _of_kind(claim: Claim, kind: type[ContrastT]) -> list[ContrastT]:
    return [contrast for contrast in claim.contrasts if isinstance(contrast, kind)]


def _by_model(claim: Claim, board: Board) -> dict[str, list[Judgement]]:
    contrasts = _of_kind(claim, Beats)
    judgements = defaultdict(list)
    for entrant in board.entrants([arm for c in contrasts for arm in c.arms]):
        pairs = [(c.label or c.better.task.name, _pair(c, entrant, board)) for c in contrasts]
        judgement = Judgement(claim, judge(claim, pairs), settings_label(entrant.departures))
        judgements[models_label(entrant.models)].append(judgement)
    return judgements


def _pair(contrast: Beats, entrant: Entrant, board: Board) -> Paired:
    return Paired.of(
        board.scores(contrast.better, entrant, contrast.metric),
        board.scores(contrast.worse, entrant, contrast.worse_metric or contrast.metric),
    )


def _by_size(contrast: LargerIsBetter, board: Board) -> Iterator[tuple[str, Paired]]:
    """Set each model against the next smaller one that has the same settings."""
    arm, name = contrast.arm, contrast.label or contrast.arm.task.name
    by_settings = defaultdict(list)
    for entrant in board.entrants([arm]):
        if entrant.size:
            by_settings[settings_label(entrant.departures)].append(entrant)
    for _, entrants in sorted(by_settings.items()):
        entrants.sort(key=lambda entrant: entrant.size or 0)
        classes = [list(alike) for _, alike in groupby(entrants, lambda entrant: entrant.size)]
        for smaller, larger in (pair for step in pairwise(classes) for pair in product(*step)):
            sides = (board.scores(arm, side, contrast.metric) for side in (larger, smaller))
            yield f"{name}: {larger.label} against {smaller.label}", Paired.of(*sides)


def _verdicts(name: str, judgements: Sequence[Judgement], commands: list[str]) -> Table:
    def row(judgement: Judgement) -> list[Cell]:
        findings = judgement.findings
        runs = tuple(dict.fromkeys(run for finding in findings for run in finding.paired.runs))
        tally = Counter(finding.verdict for finding in findings if runs and len(findings) > 1)
        tasks = [f"{tally[verdict]} {verdict}" for verdict in get_args(Verdict) if tally[verdict]]
        verdict = Cell(judgement.verdict, "\n".join(tasks), runs=runs)
        return [Cell(judgement.title), Cell(judgement.claim.source), verdict]

    run = [row(each) for each in judgements if each.verdict != "not run"]
    not_run = [row(each) for each in judgements if each.verdict == "not run"]
    sections = [Section(rows) for rows in (run, not_run) if rows]
    notes = [NOTE, *[SIZE_NOTE] * (name == ACROSS_MODELS)]
    columns = ["Claim", "Source", "Verdict"]
    return Table(f"Scorecard: {name}", columns, sections, notes, commands=commands)


def _evidence(judgement: Judgement) -> Section:
    rows = []
    for finding in judgement.findings:
        paired = finding.paired
        within = _margin(judgement.claim.margin, paired.metric)
        name = Cell(finding.label, f"{paired.metric.title} {arrow(paired.metric)}{within}")
        verdict = Cell(finding.verdict, paired.obstacle if paired.pairs else "")
        rows.append([name, *paired.cells(finding.p), verdict])
    return Section(rows, judgement.title)


def _margin(margin: float | None, metric: Metric) -> str:
    if margin is None:
        return ""
    size = percent(margin) if metric.is_percent else f"{margin:g}"
    return f", margin {'×' if metric.heavy_tailed else '±'}{size}"
