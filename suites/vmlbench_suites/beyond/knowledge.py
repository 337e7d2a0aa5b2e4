"""Whether knowledge helps: VML+ on each law with its prior and without, and random forms."""

from collections.abc import Iterator
from dataclasses import dataclass

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.verdicts import judge
from vmlbench.methods.forms import Forms
from vmlbench.reporting.cells import quantity_cell
from vmlbench.reporting.claims import Beats
from vmlbench.reporting.effects import COLUMNS, RULE, effect_cells, verdict_cell
from vmlbench.reporting.layout import Entry
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.store.journal import Journal
from vmlbench.suite import Arm
from vmlbench_suites.beyond.arms import FORMULA
from vmlbench_suites.beyond.laws import LAWS, Law
from vmlbench_suites.beyond.tables import LABEL
from vmlbench_suites.vml.summaries import comparison, learned

STEPS = 5
FORMS = STEPS * FORMULA.candidates
# With no patience it never stops early, so it has as many forms as its rival.
METHOD = FORMULA.model_copy(update={"steps": STEPS, "patience": 0})
NOTE = (
    f"Not in the paper. Each method proposes {FORMS} forms, which are fitted and chosen alike. "
    "Only the prior says what the inputs are."
)


@dataclass(frozen=True)
class Rivals:
    informed: Arm
    uninformed: Arm
    random: Arm

    @classmethod
    def on(cls, law: Law) -> "Rivals":
        informed = METHOD.model_copy(update={"prior": law.prior})
        random = Forms(family="products", draws=FORMS, holdout=METHOD.holdout)
        return cls(*(Arm(law.task, method) for method in (informed, METHOD, random)))


RIVALS = [Rivals.on(law) for law in LAWS]
ENTRIES = [
    entry
    for each in RIVALS
    for entry in (
        Entry("VML+ with the prior", each.informed),
        Entry("VML+ with no prior", each.uninformed),
        Entry("Random forms (control)", each.random),
    )
]
QUESTIONS = {
    "On laws of physics, a prior improves the LLM's forms": [
        Beats(each.informed, each.uninformed) for each in RIVALS
    ],
    "On laws of physics, the LLM's forms with a prior beat random ones": [
        Beats(each.informed, each.random) for each in RIVALS
    ],
}


def _fits(scores: Scores) -> Cell:
    def mean(some: Scores) -> str:
        places = (entry.place for run in some.runs for entry in Journal(run.folder))
        return f"{sum(place.startswith('fit/') for place in places) / len(some.runs):.0f}"

    return quantity_cell(scores, mean)


SCORES = comparison(
    "beyond-laws",
    f"{LABEL}. Laws of physics",
    ENTRIES,
    {"Fits": _fits, "Best run's formula": learned},
    [
        NOTE,
        "Fits are the mean of a run. A form that the LLM repeats is not fitted again. Random forms "
        "are all distinct.",
        *(f"{law.task.name} has the prior: {law.prior}" for law in LAWS),
    ],
)


def answers(board: Board) -> Iterator[Table]:
    def section(entrant: Entrant, question: str) -> Section:
        findings = judge([each.evidence(board, entrant) for each in QUESTIONS[question]])
        rows = [
            [Cell(f.evidence.label), *effect_cells(f.evidence.paired, f.p), verdict_cell(f)]
            for f in findings
        ]
        return Section(rows, f"{question}: {entrant.label}")

    entrants = [each for each in board.entrants([entry.arm for entry in ENTRIES]) if each.models]
    if entrants:
        yield Table(
            f"{LABEL}. Does knowledge help?",
            ["Task", *COLUMNS, "Holds"],
            [section(entrant, question) for entrant in entrants for question in QUESTIONS],
            [NOTE, "The first side has the prior, so a ratio under 1 favours knowledge.", RULE],
            name="knowledge",
        )
