"""The table that leads a comparison: one answer for each pair."""

from collections import Counter
from collections.abc import Sequence

from vmlbench.analysis.comparison import Comparison
from vmlbench.analysis.contests import Contest
from vmlbench.analysis.rivalries import Meeting, Rivalry
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.reporting.text import counted
from vmlbench.support.hashing import digest

TITLE = "Which is better"
NAMED = 4  # Contests in a cell.
NOTE = (
    "One side is better if it wins a test under Differences and loses none. Only those tests "
    "decide: a best run, a mean or a rank can favour either side by chance."
)


def anchor(comparison: Comparison, contest: Contest) -> str:
    """Name the section of Differences that holds a contest."""
    return f"contest-{digest([comparison.subject, contest.name])[:8]}"


def answers(comparison: Comparison) -> Table:
    """A pair that ran with the same settings is judged on those runs alone."""
    even = {each.names for each in comparison.rivalries if each.is_even}
    uneven = {each.names: len(each.meetings) for each in comparison.rivalries if not each.is_even}
    rows = [
        _row(comparison, each, uneven.get(each.names, 0))
        for each in sorted(comparison.rivalries, key=lambda each: -len(each.meetings))
        if each.is_even or each.names not in even
    ]
    columns = ["Answer", "Better on", "Worse on", "Can't tell on"]
    return Table(TITLE, columns, [Section(rows)], [NOTE])


def _row(comparison: Comparison, rivalry: Rivalry, uneven: int) -> list[Cell]:
    first, second = rivalry.names
    won, lost, open_ = map(rivalry.with_outcome, (1, -1, 0))
    if lost and not won:
        first, second, won, lost = second, first, lost, won
    if won and lost:
        answer = f"It depends: {first} against {second}"
    else:
        answer = f"{first} is better than {second}" if won else f"Can't tell {first} from {second}"
    remarks = [] if won else [Counter(each.duel.reason for each in open_).most_common(1)[0][0]]
    if not rivalry.is_even:
        remarks.append("their settings differ")
    elif uneven:
        remarks.append(f"leaving out {counted(uneven, 'test')} in which their settings differ")
    lists = (_contests(comparison, some, len(rivalry.meetings)) for some in (won, lost, open_))
    return [Cell(answer, "\n".join(remarks)), *lists]


def _contests(comparison: Comparison, meetings: Sequence[Meeting], total: int) -> Cell:
    if not meetings:
        return Cell(DASH)
    names = list(dict.fromkeys(each.contest.name for each in meetings))
    shown = names[:NAMED] + ([f"and {len(names) - NAMED} more"] if names[NAMED:] else [])
    see = anchor(comparison, meetings[0].contest)
    return Cell(f"{len(meetings)} of {total}", "\n".join(shown), see=see)
