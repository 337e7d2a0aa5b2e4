"""The tables of `beyond`: every method, the targets, and what was learned."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.spending import Bill
from vmlbench.analysis.verdicts import Evidence, judge
from vmlbench.methods.trace import Trace
from vmlbench.reporting.cells import (
    mean_and_spread,
    number,
    quantity_cell,
    ranked,
    score_cell,
    with_best,
)
from vmlbench.reporting.claims import Beats
from vmlbench.reporting.effects import verdict_cell
from vmlbench.reporting.layout import Entry, Layout
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.store.runs import StoredRun
from vmlbench.task import Metric
from vmlbench_suites.beyond.arms import BUDGET, CONTESTS, FRESH, TARGETED, Contest
from vmlbench_suites.vml import published
from vmlbench_suites.vml.summaries import comparison, learned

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
FITTING_NOTE = (
    "On numbers, a gain may come from the fitting and the holdout, and not from the LLM. Random "
    "forms are fitted and chosen as VML+'s are, with no LLM: only a lead over them is the model's."
)
PAPER_NOTE = (
    "Not like for like: the paper's LLM finds the constants and computes each prediction itself, "
    "where VML+ has SciPy and a sandbox. The test sets differ, and ours is the best of its runs, "
    "picked on the test set. So this doesn't show that the model beats Llama-3-70B."
)
HALF_NOTE = (
    "At most half is judged as the scorecard's claims are: over seeds and test items, and for MSE "
    "by the ratios of paired runs."
)
WRONG = Metric("wrong", "Wrong labels", is_loss=True, percent=True)
ARMS = [arm for each in CONTESTS for arm in (each.plain, each.gepa, each.ours)]


def methods(name: str, title: str, contests: Sequence[Contest]) -> Layout:
    rows = [
        Entry(label, arm)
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
        FITTING_NOTE,
        "Calls are the mean of a run, with its test and the replies that were asked again.",
        *(f"{each.task.name} has the prior: {each.prior}" for each in contests if each.prior),
    ]
    return comparison(name, f"{LABEL}. {title}", rows, {"Calls": _calls}, notes)


def _calls(scores: Scores) -> Cell:
    return quantity_cell(scores, lambda some: f"{Bill.of(some.runs).calls:,.0f}")


def targets(board: Board) -> Iterator[Table]:
    if not (entrants := board.entrants(ARMS)):
        return
    sections = [
        Section(list(_halvings(board, entrant, contests)), f"{heading}: {entrant.label}")
        for entrant in entrants
        for heading, contests in (("Targets", TARGETED), ("Fresh tasks", FRESH))
    ]
    yield Table(
        f"{LABEL}. Mean test error, against plain VML's",
        ["Task", "VML", "GEPA", "VML+", "VML+ ÷ VML", "At most half"],
        with_best(sections, across=True),
        [
            "The error is the MSE, or the share of wrong labels. Bold: the least of a row.",
            HALF_NOTE,
            BUDGET_NOTE,
            OURS_NOTE,
            FITTING_NOTE,
        ],
        name="against-vml",
    )
    sections = [
        Section([_against_paper(board, entrant, each) for each in TARGETED[:2]], entrant.label)
        for entrant in board.entrants([each.ours for each in TARGETED[:2]]) or entrants
    ]
    yield Table(
        f"{LABEL}. Best test MSE, against the paper's (not like for like)",
        ["Task", "Llama-3-70B (published)", "VML+", "Random forms, no LLM", "VML+ ÷ published"],
        sections,
        [
            PAPER_NOTE,
            FITTING_NOTE,
            BUDGET_NOTE,
            f"Published: plain VML in Table 1 of {published.SOURCE}. {published.UNSTATED_NOTE}",
        ],
        name="against-paper",
    )


def _error(scores: Scores) -> float | None:
    mean = scores.mean
    return mean if mean is None or scores.metric.is_loss else 1 - mean


def _error_cell(scores: Scores) -> Cell:
    def text(some: Scores) -> str:
        return number(_error(some), some.metric)

    cell = ranked(score_cell(scores, text(scores), _failures(scores)), scores, scores.mean)
    return replace(cell, readings=quantity_cell(scores, text).readings)


def _ratio(ours: float | None, theirs: float | None) -> Cell:
    return Cell(f"{ours / theirs:.2g}" if ours is not None and theirs else DASH)


def _halvings(board: Board, entrant: Entrant, contests: Sequence[Contest]) -> Iterator[list[Cell]]:
    findings = judge([_halving(board, entrant, each) for each in contests])
    for each, finding in zip(contests, findings, strict=True):
        scores = [board.scores(arm, entrant) for arm in (each.plain, each.gepa, each.ours)]
        cells = [_error_cell(its) for its in scores]
        ratio = _ratio(_error(scores[2]), _error(scores[0]))
        yield [Cell(each.title), *cells, ratio, verdict_cell(finding)]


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
    best, random = (
        score_cell(each, number(each.best, each.metric), f"Best@{len(each.runs)}")
        for each in (scores, board.scores(contest.forms["Random forms"], entrant))
    )
    return [Cell(contest.title), Cell(f"{theirs:g}"), best, random, _ratio(scores.best, theirs)]


def _failures(scores: Scores) -> str:
    return mean_and_spread(scores) if scores.failed else ""


def descriptions(board: Board) -> Iterator[Table]:
    def rows(entrant: Entrant) -> list[list[Cell]]:
        return [[Cell(each.title), learned(board.scores(each.ours, entrant))] for each in CONTESTS]

    if entrants := board.entrants([each.ours for each in CONTESTS]):
        sections = [Section(rows(entrant), entrant.label) for entrant in entrants]
        title = f"{LABEL}. What the best run of VML+ learned"
        yield Table(title, ["Task", "Description"], sections, name="learned")
