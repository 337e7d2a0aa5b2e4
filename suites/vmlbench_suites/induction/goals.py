"""Whether VML+ meets its two goals, on the reported tasks."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from vmlbench.analysis.board import Board
from vmlbench.analysis.chance import ALPHA
from vmlbench.analysis.correction import holm
from vmlbench.analysis.pooled import Pooled
from vmlbench.reporting.cells import percent
from vmlbench.reporting.effects import effect, p_value
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.task import ACCURACY
from vmlbench_suites.induction.arms import entries_on
from vmlbench_suites.induction.rounds import Round, rounds
from vmlbench_suites.induction.tables import INTERVAL_NOTE, interval
from vmlbench_suites.induction.tasks import REPORTED

GOALS = ("GEPA's score, with half its budget", "Half of GEPA's gap to the gold instruction")
COLUMNS = ("VML+", "Needs", "Difference", "95% interval", "Tasks", "Seeds", "p", "Verdict")
NOTE = (
    "The first goal sets VML+ at half of the budget against GEPA at all of it. In the second both "
    "have all of it, and VML+ needs the mean of GEPA's score and the gold instruction's, or "
    "GEPA's if that is higher. Met and missed describe these runs. The verdict is a test, with p "
    "Holm-corrected over the two goals."
)


def goals(board: Board) -> Iterator[Table]:
    sections = [
        Section(rows, each.terms.title)
        for each in rounds(board, entries_on(REPORTED))
        if (rows := _rows(each))
    ]
    if sections:
        title = "(Acc. ↑) Instruction Induction: the goals of VML+, on the reported tasks"
        yield Table(title, ["Goal", *COLUMNS], sections, [NOTE, INTERVAL_NOTE], name="goals")


def _rows(each: Round) -> list[list[Cell]]:
    ours, gepa, gold = map(each.find, ("vml-plus", "gepa", "gold"))
    if not (ours and gepa):
        return []
    tasks, second = each.common_tasks, Pooled([])
    if gold:
        gap = gold.against([gepa], tasks)
        second = ours.against([gepa, gold] if gap.has_gain and gap.gain > 0 else [gepa], tasks)
    pooled = [ours.at("half_").against([gepa], tasks), second]
    p_values = holm([one.p for one in pooled])
    return [
        [Cell(goal), *_cells(one, p)] for goal, one, p in zip(GOALS, pooled, p_values, strict=True)
    ]


def _cells(pooled: Pooled, p: float | None) -> Sequence[Cell]:
    if not pooled.has_gain:
        return [*[Cell(DASH)] * (len(COLUMNS) - 1), Cell("not run")]
    ours = fmean(task[0].sides[0].mean or 0 for task in pooled.tasks)
    is_met, verdict = round(pooled.gain, 12) >= 0, "inconclusive"
    if p is not None and p < ALPHA:
        verdict = "supported" if is_met else "contradicted"
    texts = percent(ours), percent(ours - pooled.gain), effect(pooled.gain, ACCURACY)
    outcome = "\n".join(filter(None, ["met" if is_met else "missed", pooled.obstacle]))
    return [
        *(Cell(text, runs=pooled.runs) for text in texts),
        Cell(DASH) if p is None else Cell(interval(pooled), runs=pooled.runs),
        Cell(str(len(pooled.tasks))),
        Cell(" to ".join(map(str, dict.fromkeys([pooled.seeds[0], pooled.seeds[-1]])))),
        Cell(DASH if p is None else p_value(p)),
        Cell(verdict, outcome, red=verdict == "contradicted"),
    ]
