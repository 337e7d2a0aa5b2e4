"""The tables of `beyond`: every method, the targets, and what was learned."""

from collections.abc import Iterator, Sequence
from math import inf

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.spending import Bill
from vmlbench.reporting.cells import mean_and_spread, precise, score_cell, shortfall, silence
from vmlbench.reporting.table import DASH, Cell, Section, Table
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
    return score_cell(scores, f"{Bill.of(scores.runs).calls:,.0f}" if scores.runs else DASH)


def targets(board: Board) -> Iterator[Table]:
    for entrant in board.entrants(ARMS):
        sections = [
            Section([_halving(board, entrant, each) for each in contests], heading)
            for heading, contests in (("Targets", TARGETED), ("Fresh tasks", FRESH))
        ]
        yield Table(
            f"{LABEL}. Mean test error, against plain VML's: {entrant.label}",
            ["Task", "VML", "GEPA", "VML+", "VML+ ÷ VML", "At most half"],
            sections,
            ["The error is the MSE, or the share of wrong labels.", BUDGET_NOTE, OURS_NOTE],
        )
        yield Table(
            f"{LABEL}. Best test MSE, against the paper's: {entrant.label}",
            ["Task", "Llama-3-70B (published)", "VML+", "At most half"],
            [Section([_against_paper(board, entrant, each) for each in TARGETED[:2]])],
            [f"Published: plain VML in Table 1 of {published.SOURCE}. {published.UNSTATED_NOTE}"],
        )


def _error(scores: Scores) -> float | None:
    mean = scores.mean
    return mean if mean is None or scores.metric.is_loss else 1 - mean


def _halving(board: Board, entrant: Entrant, contest: Contest) -> list[Cell]:
    scores = [board.scores(arm, entrant) for arm in (contest.plain, contest.gepa, contest.ours)]
    cells = [score_cell(each, precise(_error(each), each.metric), _count(each)) for each in scores]
    plain, ours = _error(scores[0]), _error(scores[2])
    if plain is None or ours is None:
        return [Cell(contest.title), *cells, Cell(DASH), Cell(DASH)]
    ratio = f"{ours / plain:.2g}" if plain else DASH
    return [Cell(contest.title), *cells, Cell(ratio), _verdict(ours, plain)]


def _against_paper(board: Board, entrant: Entrant, contest: Contest) -> list[Cell]:
    scores = board.scores(contest.ours, entrant)
    theirs = published.VML_VS_ICL["vml"][contest.task.name]
    best = score_cell(scores, precise(scores.best, scores.metric), f"Best@{len(scores.runs)}")
    verdict = _verdict(scores.best, theirs) if scores.runs else Cell(DASH)
    return [Cell(contest.title), Cell(f"{theirs:g}"), best, verdict]


def _count(scores: Scores) -> str:
    remarks = [mean_and_spread(scores)] if scores.failed else shortfall(scores)
    return "\n".join(remarks + silence(scores) if scores.share("unanswered") else remarks)


def _verdict(ours: float | None, theirs: float) -> Cell:
    met = (inf if ours is None else ours) <= theirs / 2
    return Cell("yes" if met else "no", red=not met)


def descriptions(board: Board) -> Iterator[Table]:
    for entrant in board.entrants([each.ours for each in CONTESTS]):
        rows = [[Cell(each.title), learned(board.scores(each.ours, entrant))] for each in CONTESTS]
        title = f"{LABEL}. What the best run of VML+ learned: {entrant.label}"
        yield Table(title, ["Task", "Description"], [Section(rows)])
