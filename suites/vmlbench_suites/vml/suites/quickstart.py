from collections.abc import Iterator
from dataclasses import replace

from vmlbench.analysis.board import Board
from vmlbench.methods.trace import Trace
from vmlbench.methods.vml import VML
from vmlbench.reporting.cells import best_cell, number, run_cells
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.store.records import settings_label
from vmlbench.suite import Arm, Suite
from vmlbench.task import ACCURACY
from vmlbench_suites.vml.figures import Descriptions, figure
from vmlbench_suites.vml.layouts import BEST_NOTE
from vmlbench_suites.vml.tasks.text import NAMES

MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"  # About half the download of the usual one.
# Developed on other names, with benchmarks/quickstart_dev.py.
METHOD = VML(
    prompt_set="brief",
    prefill=True,
    steps=2,
    batch_size=20,
    history=0,
    candidates=4,
    holdout=14,
    racing=True,
    reuse=True,
    patience=2,
    learner_tokens=64,
    optimizer_tokens=64,
)
ARM = Arm(NAMES, METHOD, tests=frozenset({"start"}))
VARIANT = (
    "Not the paper's protocol: the optimizer sees only the batch, grouped by class, and held-out "
    "training names choose among its proposals. A constant answer scores 50%."
)


def tables(board: Board, arm: Arm = ARM) -> Iterator[Table]:
    seeds = board.seeds(arm)
    scores, learned = [], []
    for entrant in board.entrants([arm]):
        after = board.scores(arm, entrant)
        rows = [
            [Cell(name), *run_cells(each, seeds), best_cell(each, heading=len(seeds))]
            for name, each in (("Untrained", replace(after, prefix="initial_")), ("VML", after))
        ]
        scores.append(Section(rows, entrant.label))
        rows = [
            [
                Cell(f"Run {run.manifest.seed + 1}"),
                Cell(number(after.value(run), ACCURACY), runs=(run.id,)),
                Cell(Trace.read(run.details()).steps[-1].description or "(none)"),
            ]
            for run in after.runs
        ]
        learned.append(Section(rows, entrant.label))
    if scores:
        yield Table(
            "(Acc. ↑) Names, by a short variant of VML",
            ["Model", *(f"Run {seed + 1}" for seed in seeds), f"Best@{len(seeds)}"],
            scores,
            [f"{VARIANT} Settings: {settings_label(arm.variant({}))}.", BEST_NOTE],
            name="scores",
        )
        yield Table("What it learned", ["Run", "Acc.", "Description"], learned, name="learned")


SUITE = Suite(
    "quickstart",
    "A short variant of VML that learns to sort names.",
    [ARM],
    [tables],
    figures=[figure("A description being learned", Descriptions(ARM), name="learning")],
    default_model=MODEL,
)
