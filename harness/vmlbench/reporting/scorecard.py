"""The tables of the sources' claims, with their verdicts for each model."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar, get_args

from vmlbench.analysis.board import Board
from vmlbench.analysis.gaps import run_options
from vmlbench.analysis.verdicts import Evidence, Finding, Verdict, judge, overall
from vmlbench.reporting.cells import arrow, percent
from vmlbench.reporting.claims import Beats, Claim, LargerIsBetter
from vmlbench.reporting.effects import COLUMNS, RULE, effect, effect_cells
from vmlbench.reporting.names import for_model
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.store.records import models_label, settings_label
from vmlbench.suite import Suite
from vmlbench.support.hashing import digest

ContrastT = TypeVar("ContrastT", Beats, LargerIsBetter)
FOLDER = "scorecard"
ACROSS_MODELS = "model against model"
NOTE = (
    "Beneath a verdict are those of its tasks. A claim is supported if a task supports it and none "
    "contradicts it, and contradicted in the opposite case. A claim of no effect must hold on "
    "every task that was run. Inconclusive: these runs can't tell."
)
SIZE_NOTE = "A model's size is read from its name or display name, as in 70B."
SIDES_NOTE = "The first side is the one that the claim favours, or names first."


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    findings: Sequence[Finding]
    departures: str = ""

    @property
    def verdict(self) -> Verdict:
        return overall(self.findings, self.claim.margin)

    @property
    def lacks_runs(self) -> bool:
        return not self.findings or any(each.verdict == "not run" for each in self.findings)

    @property
    def title(self) -> str:
        return self.claim.text + (f" [{self.departures}]" if self.departures else "")


@dataclass(frozen=True)
class Card:
    """The claims for one model, or those across models."""

    name: str
    judgements: Sequence[Judgement]
    commands: Sequence[str]  # That run what it lacks.

    @property
    def tested(self) -> list[Judgement]:
        return [each for each in self.judgements if each.verdict != "not run"]

    def anchor(self, judgement: Judgement) -> str:
        """Name the section that holds a judgement's evidence."""
        return f"claim-{digest([self.name, judgement.title, judgement.claim.source])[:8]}"

    def tables(self) -> Iterator[Table]:
        """A table of verdicts, and one of the evidence for them."""
        yield _verdicts(self)
        if sections := [_evidence(each, self.anchor(each)) for each in self.tested]:
            columns = ["Task", *COLUMNS, "Verdict"]
            yield Table(
                f"Evidence: {self.name}",
                columns,
                sections,
                [RULE, SIDES_NOTE],
                name=for_model("evidence", self.name),
            )


def scorecard(suites: Sequence[Suite], board: Board) -> Iterator[Card]:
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
        yield _card(model, judged, run_options(models[model], {}, None, board.paths))
    judged = []
    for claim, needs in claims:
        if contrasts := _of_kind(claim, LargerIsBetter):
            tasks = [each for contrast in contrasts for each in contrast.evidence(board)]
            judged.append((Judgement(claim, judge(tasks, claim.margin)), needs))
    if judged:
        yield _card(
            ACROSS_MODELS,
            judged,
            ("--model", "SMALLER", "--model", "LARGER", *run_options({}, {}, None, board.paths)),
        )


def _card(name: str, judged: Sequence[tuple[Judgement, list[str]]], options: Sequence[str]) -> Card:
    lacking = dict.fromkeys(suite for each, needs in judged if each.lacks_runs for suite in needs)
    commands = [shlex.join(["vmlbench", "run", *lacking, *options])] if lacking else []
    return Card(name, [judgement for judgement, _ in judged], commands)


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
        findings = judge([each.evidence(board, entrant) for each in contrasts], claim.margin)
        judgement = Judgement(claim, findings, settings_label(entrant.departures))
        judgements[models_label(entrant.models)].append(judgement)
    return judgements


def _verdicts(card: Card) -> Table:
    def row(judgement: Judgement) -> list[Cell]:
        findings = judgement.findings
        runs = tuple(dict.fromkeys(run for each in findings for run in each.evidence.paired.runs))
        tally = Counter(finding.verdict for finding in findings if runs and len(findings) > 1)
        tasks = [f"{tally[verdict]} {verdict}" for verdict in get_args(Verdict) if tally[verdict]]
        see = card.anchor(judgement) if runs else ""
        verdict = Cell(judgement.verdict, "\n".join(tasks), runs=runs, see=see)
        return [Cell(judgement.title), Cell(judgement.claim.source), verdict]

    run = [row(each) for each in card.tested]
    not_run = [row(each) for each in card.judgements if each.verdict == "not run"]
    sections = [Section(rows) for rows in (run, not_run) if rows]
    notes = [NOTE, SIZE_NOTE] if card.name == ACROSS_MODELS else [NOTE]
    columns = ["Claim", "Source", "Verdict"]
    title, name = f"Scorecard: {card.name}", for_model("scorecard", card.name)
    return Table(title, columns, sections, notes, commands=card.commands, name=name)


def _evidence(judgement: Judgement, anchor: str) -> Section:
    rows = [
        [
            Cell(finding.evidence.label, _terms(finding.evidence, judgement.claim.margin)),
            *effect_cells(finding.evidence.paired, finding.p),
            Cell(finding.verdict, finding.reason),
        ]
        for finding in judgement.findings
    ]
    return Section(rows, judgement.title, anchor)


def _terms(evidence: Evidence, margin: float | None) -> str:
    """Name the metric, and the effect that the claim asks for if not any will do."""
    metric = evidence.paired.metric
    name = f"{metric.title} {arrow(metric)}"
    if margin is not None:
        size = percent(margin) if metric.is_percent else f"{margin:g}"
        return f"{name}, margin {'×' if metric.heavy_tailed else '±'}{size}"
    if evidence.by is not None:
        edge = effect(evidence.as_gain(evidence.by), metric)
        return f"{name}, must be {'under' if metric.is_loss else 'over'} {edge}"
    return name
