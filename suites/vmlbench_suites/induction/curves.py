"""The figure of score against what was spent."""

from collections.abc import Iterator, Sequence

from vmlbench.analysis.board import Board
from vmlbench.methods.budget import SHARES
from vmlbench.reporting.figure import Figure, Level, Line, Mark, Panel, Points
from vmlbench.reporting.layout import Entry
from vmlbench.reporting.text import counted
from vmlbench_suites.induction.rounds import Round, rounds
from vmlbench_suites.induction.tables import BUDGET_NOTE, mean_spent

NOTE = (
    "Each point is the test score of the description that an optimizer held by then, as the mean "
    "over tasks and seeds. Lines start at the untrained learner, and end at what was spent. With "
    "--curves, a run is tested at five shares of its budget, and else at two."
)


def curves(title: str, name: str, entries: Sequence[Entry], board: Board) -> Iterator[Figure]:
    if panels := [_panel(each) for each in rounds(board, entries) if each.terms.budget]:
        yield Figure(f"{title}: score against spending", panels, 2, [NOTE, BUDGET_NOTE], name=name)


def _panel(each: Round) -> Panel:
    return Panel(
        [*_marks(each)],
        f"{each.terms.title}: {counted(len(each.common_tasks), 'task')}",
        f"{each.terms.unit.capitalize()} spent on training",
        "Test accuracy",
        percent=True,
    )


def _marks(each: Round) -> Iterator[Mark]:
    tasks, untrained = each.common_tasks, each.find("untrained")
    for own in each.contestants:
        if (score := own.mean(tasks)) is None:
            continue
        if (spent := mean_spent(each, own)) is None:
            if own is not untrained:
                yield Level(score, own.label)
            continue
        points = {0.0: untrained.mean(tasks) if untrained else None}
        points |= {share * each.terms.limit: own.at(at).mean(tasks) for at, share in SHARES.items()}
        known = {x: y for x, y in points.items() if x < spent and y is not None} | {spent: score}
        yield Line([*known], [*known.values()], own.label)
        yield Points([*known], [*known.values()], own.label)
