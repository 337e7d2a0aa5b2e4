import math
from collections.abc import Iterator
from dataclasses import replace

from vmlbench.analysis.board import Board
from vmlbench.analysis.scores import Scores
from vmlbench.methods.vml import VML
from vmlbench.reporting.cells import mean_cell, with_best
from vmlbench.reporting.claims import Claim, LargerIsBetter
from vmlbench.reporting.curves import training_panel
from vmlbench.reporting.figure import Figure
from vmlbench.reporting.grid import BOLD_NOTE
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.suite import Arm, Suite
from vmlbench.task import MSE
from vmlbench_suites.vml.controls import controls, with_controls
from vmlbench_suites.vml.layouts import if_measured
from vmlbench_suites.vml.summaries import TRAIN_MSE, TRAIN_NOTE
from vmlbench_suites.vml.tasks.regression import LINEAR

ARM = Arm(LINEAR, VML(), seeds=10)
KEPT = 5
SOURCE = "Xiao et al., Figs. 10a, 16, which keep 5 runs of 10; here all count"
EARLY_MSE = replace(MSE, name="early_train_mse", title="Early training MSE")
PICK_NOTE = f"The best {KEPT} runs are kept, as in the paper. We pick them by their training MSE."


def by_size(board: Board) -> dict[str, Scores]:
    entrants = sorted(board.entrants([ARM]), key=lambda entrant: entrant.size or math.inf)
    return {entrant.label: board.scores(ARM, entrant, TRAIN_MSE) for entrant in entrants}


def best_runs(scores: Scores) -> Scores:
    ranked = sorted(scores.runs, key=lambda run: scores.rank(scores.value(run)))
    return replace(scores, runs=tuple(ranked[:KEPT]), seeds=min(KEPT, scores.seeds))


def _mean(scores: Scores) -> Cell:
    return if_measured(scores, mean_cell(scores))


def tables(board: Board) -> Iterator[Table]:
    metrics = (EARLY_MSE, TRAIN_MSE, MSE)
    rows = [
        [Cell(label), mean_cell(best_runs(s)), *(_mean(replace(s, metric=m)) for m in metrics)]
        for label, s in by_size(board).items()
    ]
    floors = [
        [
            Cell(f"{name} {entrant.label}".strip()),
            *[Cell("")] * len(metrics),
            mean_cell(board.scores(arm, entrant)),
        ]
        for name, arm in controls(LINEAR).items()
        for entrant in board.entrants([arm])
    ]
    if rows:
        yield Table(
            "Linear regression by model size, mean of runs",
            ["Model", f"Training MSE, best {KEPT}", EARLY_MSE.title, TRAIN_MSE.title, "Test MSE"],
            [*with_best([Section(rows)]), Section(floors, "Controls")],
            [
                PICK_NOTE,
                TRAIN_NOTE,
                "Early: the first epoch's batches, after the first update.",
                BOLD_NOTE,
            ],
            name="scale",
        )


def figures(board: Board) -> Iterator[Figure]:
    if series := by_size(board):
        best = {label: replace(best_runs(scores), metric=MSE) for label, scores in series.items()}
        panel = training_panel(best)
        gaps = [scores.gap for scores in series.values()]
        yield Figure("Figures 10a, 16. Models by size", [panel], notes=[PICK_NOTE], gaps=gaps)


SUITE = Suite(
    "scale",
    "Training loss on linear regression, for models of several sizes.",
    with_controls(ARM),
    reproduces="Figs. 10a, 16",
    needs="models of several sizes",
    tables=[tables],
    figures=[figures],
    claims=[
        Claim(f"Larger models {text}", SOURCE, [LargerIsBetter(ARM, metric)])
        for text, metric in (("learn faster", EARLY_MSE), ("reach a lower loss", TRAIN_MSE))
    ],
)
