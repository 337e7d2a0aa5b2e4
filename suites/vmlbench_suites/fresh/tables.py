"""The tables of `fresh`: the gap to the paper's instances, and the rules that were drawn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from statistics import fmean

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.paired import Paired
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.verdicts import Evidence, Finding, judge
from vmlbench.errors import UsageError
from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.reporting.cells import FAILED, mean_and_spread, score_cell, titled
from vmlbench.reporting.effects import effect, effect_cells, verdict_cell
from vmlbench.reporting.grid import model_cell
from vmlbench.reporting.layout import Entry, Layout, by_label
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.suite import Arm
from vmlbench_suites.fresh.relative import learned_anything, relative
from vmlbench_suites.fresh.tasks import FAMILIES, PUBLIC_SEED, Family

SEED = "fresh_seed"
FACTOR, POINTS = 2, 0.2  # A large gap. The paper's 20 test items can show no narrower one.
ENTRIES = [
    Entry(method.name.upper(), Arm(task, method))
    for family in FAMILIES
    for method in (VML(), ICL())
    for task in (family.paper, family.fresh)
]
SIDES = ("Paper's", "Fresh")
COLUMNS = ["Model", "Method", "Fresh seed", *SIDES, "Gap", "95% interval", "Large gap"]
NOTES = [
    "Paper's and Fresh are relative to a classical fit of each run's own data: MSE ÷ the fit's "
    "(geometric mean of runs), or accuracy less the fit's. Beneath is the score itself.",
    "Gap is Fresh ÷ Paper's, or Fresh less Paper's, on the runs that both have. Recall shows as a "
    "ratio over 1, or a difference under 0. Each run has an instance of its own, so the interval "
    "covers the chance of the instances, the runs and the test items.",
    f"A large gap favours the paper's instance by over ×{FACTOR}, or {100 * POINTS:.0f} points. "
    "The answers are Holm-corrected over a method's tasks; the interval is not.",
]
PUBLIC_NOTE = (
    f"The instances of fresh seed {PUBLIC_SEED} are public. Draw your own with --set fresh_seed=N."
)
_FAMILY_OF = {task.name: family for family in FAMILIES for task in (family.paper, family.fresh)}


@dataclass(frozen=True)
class _Contrast:
    """One method on a family's two tasks."""

    family: Family
    entry: Entry

    @cached_property
    def arms(self) -> list[Arm]:
        return [replace(self.entry.arm, task=t) for t in (self.family.paper, self.family.fresh)]

    @property
    def fresh(self) -> Arm:
        return self.arms[1]

    def evidence(self, board: Board, entrant: Entrant) -> Evidence:
        paper, fresh = (board.scores(arm, entrant) for arm in self.arms)
        paired = Paired.of(relative(paper, self.family), relative(fresh, self.family))
        doubt = "" if learned_anything(paper, self.family) else "no better than a constant"
        large = FACTOR if paper.metric.is_loss else POINTS
        return Evidence("", replace(paired, names=SIDES), large, doubt)

    def row(self, board: Board, entrant: Entrant, finding: Finding) -> list[Cell]:
        sides = [board.scores(arm, entrant) for arm in self.arms]
        paper, fresh = (relative(side, self.family) for side in sides)
        paired = replace(Paired.of(fresh, paper), names=SIDES[::-1])
        gap, interval, *_ = effect_cells(paired, finding.p)
        return [
            model_cell(_with_seed(entrant, PUBLIC_SEED)),  # The seed has a column of its own.
            Cell(self.entry.label_for(fresh.runs)),
            Cell(str(_fresh_seed(entrant))),
            *map(_score, (paper, fresh), sides),
            gap,
            interval,
            verdict_cell(finding, unwanted="supported"),
        ]


def _gaps(board: Board, entries: Sequence[Entry]) -> Table:
    """Either task of a family stands for both."""
    rows: defaultdict[Family, list[list[Cell]]] = defaultdict(list)
    methods = [_contrasts(own) for own in by_label(entries).values()]
    lines = [(own, entrant) for own in methods for entrant in _entrants(board, own)]
    # Runs on the paper's tasks may be another suite's. Alone, they fill only an empty table.
    with_fresh = [
        (own, entrant)
        for own, entrant in lines
        if any(_is_started(board, each.fresh, entrant) for each in own)
    ]
    for contrasts, entrant in with_fresh or lines:
        ran = [c for c in contrasts if any(_is_started(board, arm, entrant) for arm in c.arms)]
        findings = judge([each.evidence(board, entrant) for each in ran])
        for each, finding in zip(ran, findings, strict=True):
            rows[each.family].append(each.row(board, entrant, finding))
    sections = [
        Section(
            sorted(rows[family], key=lambda row: row[0].text),
            titled(family.paper.metric, f"{family.paper.name}, against {family.fit_name}"),
        )
        for family in FAMILIES
        if family in rows
    ]
    seeds = {row[2].text for section in sections for row in section.rows}
    notes = [*NOTES, PUBLIC_NOTE] if str(PUBLIC_SEED) in seeds else NOTES
    return Table("The paper's instances against fresh ones", COLUMNS, sections, notes)


def _contrasts(entries: Sequence[Entry]) -> list[_Contrast]:
    for name in {entry.arm.task.name for entry in entries} - _FAMILY_OF.keys():
        raise UsageError(f"The task {name} has no fresh instances. Leave it out of this table.")
    by_family = {_FAMILY_OF[entry.arm.task.name]: entry for entry in entries}
    return [_Contrast(family, entry) for family, entry in by_family.items()]


def _entrants(board: Board, contrasts: Sequence[_Contrast]) -> list[Entrant]:
    """Take each model with each fresh seed, also one with which no run has finished yet."""
    runs = (run for each in contrasts for run, _ in board.origins(each.fresh))
    seeds = sorted({run.manifest.settings[SEED] for run in runs}) or [PUBLIC_SEED]
    found = board.entrants([arm for each in contrasts for arm in each.arms])
    entrants = (_with_seed(entrant, seed) for entrant in found for seed in seeds)
    return list({entrant.label: entrant for entrant in entrants}.values())


def _with_seed(entrant: Entrant, seed: int) -> Entrant:
    rest = {key: value for key, value in entrant.departures.items() if key != SEED}
    return replace(entrant, departures=rest if seed == PUBLIC_SEED else rest | {SEED: seed})


def _is_started(board: Board, arm: Arm, entrant: Entrant) -> bool:
    scores = board.scores(arm, entrant)
    return bool(scores.runs) or any(each.is_unfinished for each in scores.missing)


def _fresh_seed(entrant: Entrant) -> int:
    return int(entrant.departures.get(SEED, PUBLIC_SEED))


def _score(against_fit: Scores, own: Scores) -> Cell:
    metric, values, text = against_fit.metric, against_fit.values, FAILED
    if values:
        middle = fmean(map(log, values) if metric.is_loss else values)
        text = effect(metric.sign * middle, metric)
    return score_cell(against_fit, text, mean_and_spread(own) if own.runs else "")


def instances(board: Board) -> Iterator[Table]:
    """Name the rule behind each run."""
    sections = []
    for family in FAMILIES:
        arms = [entry.arm for entry in ENTRIES if entry.arm.task is family.fresh]
        drawn = {
            (_fresh_seed(entrant), run.manifest.seed)
            for arm in arms
            for entrant in board.entrants([arm])
            for run in board.scores(arm, entrant).runs
        }
        rows = [
            [Cell(str(fresh_seed)), Cell(str(seed + 1)), Cell(instance.rule)]
            for fresh_seed, seed in sorted(drawn)
            for instance in [family.fresh.load(seed, None, fresh_seed=fresh_seed)]
        ]
        if rows:
            sections.append(Section(rows, family.fresh.name))
    if sections:
        columns = ["Fresh seed", "Run", "Rule"]
        yield Table("The fresh instances", columns, sections, name="instances")


GAPS = Layout("fresh", ENTRIES, _gaps)
