"""The tables of `beyond`: every method, the targets, and what was learned."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.spending import Bill
from vmlbench.analysis.verdicts import Evidence, Finding, judge
from vmlbench.methods.trace import Trace
from vmlbench.reporting.cells import mean_and_spread, precise, quantity_cell, score_cell
from vmlbench.reporting.claims import Beats
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.store.runs import StoredRun
from vmlbench.task import Metric
from vmlbench_suites.beyond.arms import BUDGET, CONTESTS, FRESH, TARGETED, Contest
from vmlbench_suites.vml import published
from vmlbench_suites.vml.summaries import Drawing, Row, comparison, learned

LABEL = "Beyond the paper"
BUDGET_NOTE = (
    f"Not the paper's protocol. Each method may train with {BUDGET} calls, which is one epoch of "
    "plain VML."
)
OURS_NOTE = (
    "VML+ samples several descriptions a step, keeps one only if it does better on held-out "
    "training data, and stops when none does. On numbers, a description is a formula whose "
    "constants SciPy fits. On words, it has the quickstart's prompts."
)
HALF_NOTE = (
    "At most half is judged as the scorecard's claims are: over seeds and test items, and for MSE "
    "by the ratios of paired runs."
)
ANSWERS = {"supported": "yes", "contradicted": "no", "inconclusive": "can't tell", "not run": DASH}
WRONG = Metric("wrong", "Wrong labels", is_loss=True, percent=True)
ARMS = [arm for each in CONTESTS for arm in (each.plain, each.gepa, each.ours)]


def methods(title: str, contests: Sequence[Contest]) -> Drawing:
    rows = [
        Row(label, arm)
        for each in contests
        for label, arm in (
            ("VML", each.plain),
            ("GEPA", each.gepa),
            ("VML+", each.ours),
            *((f"{name} (control)", arm) for name, arm in each.forms.items()),
        )
    ]
    notes = [
        BUDGET_NOTE,
        OURS_NOTE,
        "Calls are the mean of a run, with its test and the replies that were asked again.",
        "Random forms and polynomials are fitted and chosen as VML+'s are, with no LLM.",
        *(f"{each.task.name} has the prior: {each.prior}" for each in contests if each.prior),
    ]
    return comparison(f"{LABEL}. {title}", rows, {"Calls": _calls}, notes, decimals=5)


def _calls(scores: Scores) -> Cell:
    return quantity_cell(scores, lambda some: f"{Bill.of(some.runs).calls:,.0f}")


def targets(board: Board) -> Iterator[Table]:
    for entrant in board.entrants(ARMS):
        sections = [
            Section(list(_halvings(board, entrant, contests)), heading)
            for heading, contests in (("Targets", TARGETED), ("Fresh tasks", FRESH))
        ]
        yield Table(
            f"{LABEL}. Mean test error, against plain VML's: {entrant.label}",
            ["Task", "VML", "GEPA", "VML+", "VML+ ÷ VML", "At most half"],
            sections,
            [
                "The error is the MSE, or the share of wrong labels.",
                HALF_NOTE,
                BUDGET_NOTE,
                OURS_NOTE,
            ],
        )
        yield Table(
            f"{LABEL}. Best test MSE, against the paper's: {entrant.label}",
            ["Task", "Llama-3-70B (published)", "VML+", "VML+ ÷ published"],
            [Section([_against_paper(board, entrant, each) for each in TARGETED[:2]])],
            [f"Published: plain VML in Table 1 of {published.SOURCE}. {published.UNSTATED_NOTE}"],
        )


def _error(scores: Scores) -> float | None:
    mean = scores.mean
    return mean if mean is None or scores.metric.is_loss else 1 - mean


def _error_cell(scores: Scores) -> Cell:
    def text(some: Scores) -> str:
        return precise(_error(some), some.metric)

    cell = score_cell(scores, text(scores), _failures(scores))
    return replace(cell, readings=quantity_cell(scores, text).readings)


def _ratio(ours: float | None, theirs: float | None) -> Cell:
    return Cell(f"{ours / theirs:.2g}" if ours is not None and theirs else DASH)


def _halvings(board: Board, entrant: Entrant, contests: Sequence[Contest]) -> Iterator[list[Cell]]:
    findings = judge([_halving(board, entrant, each) for each in contests])
    for each, finding in zip(contests, findings, strict=True):
        scores = [board.scores(arm, entrant) for arm in (each.plain, each.gepa, each.ours)]
        cells = [_error_cell(its) for its in scores]
        ratio = _ratio(_error(scores[2]), _error(scores[0]))
        yield [Cell(each.title), *cells, ratio, _verdict(finding)]


def _halving(board: Board, entrant: Entrant, contest: Contest) -> Evidence:
    """No labels may be wrong, and then a ratio has no logarithm. So plain VML's count half."""
    if contest.task.metric.heavy_tailed:
        return Beats(contest.ours, contest.plain, by=2).evidence(board, entrant)
    whole, half = (partial(_wrong_labels, weight) for weight in (1, 0.5))
    return Beats(contest.ours, contest.plain, whole, half).evidence(board, entrant)


def _wrong_labels(weight: float, scores: Scores) -> Scores:
    def by_item(run: StoredRun) -> list[tuple[str, float]]:
        trace = Trace.read(run.details())
        pairs = zip(trace.test, trace.tests[-1].predictions, strict=True)
        return [(point.input, weight * (label != point.y)) for point, label in pairs]

    return scores.averaged(WRONG, by_item)


def _against_paper(board: Board, entrant: Entrant, contest: Contest) -> list[Cell]:
    scores = board.scores(contest.ours, entrant)
    theirs = published.VML_VS_ICL["vml"][contest.task.name]
    best = score_cell(scores, precise(scores.best, scores.metric), f"Best@{len(scores.runs)}")
    return [Cell(contest.title), Cell(f"{theirs:g}"), best, _ratio(scores.best, theirs)]


def _failures(scores: Scores) -> str:
    return mean_and_spread(scores) if scores.failed else ""


def _verdict(finding: Finding) -> Cell:
    return Cell(ANSWERS[finding.verdict], finding.reason, red=finding.verdict == "contradicted")


def descriptions(board: Board) -> Iterator[Table]:
    for entrant in board.entrants([each.ours for each in CONTESTS]):
        rows = [[Cell(each.title), learned(board.scores(each.ours, entrant))] for each in CONTESTS]
        title = f"{LABEL}. What the best run of VML+ learned: {entrant.label}"
        yield Table(title, ["Task", "Description"], [Section(rows)])
