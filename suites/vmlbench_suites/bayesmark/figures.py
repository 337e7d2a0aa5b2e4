"""The regret curves of `hpo-bayesmark`."""

from collections.abc import Iterator, Sequence

from vmlbench.analysis.board import Board
from vmlbench.reporting.figure import Figure, Line, Panel
from vmlbench_suites.bayesmark.models import MODELS
from vmlbench_suites.bayesmark.regret import Measure
from vmlbench_suites.bayesmark.searches import LLAMBO, LOGGED, Searches, searches_on
from vmlbench_suites.bayesmark.tables import PUBLISHED_NOTE
from vmlbench_suites.bayesmark.tasks import STARTS, TASKS, TRIALS


def curves(board: Board) -> Iterator[Figure]:
    rows = searches_on(board)
    if not any(row.runs(TASKS) for row in rows):
        return
    groups = {f"The {len(LOGGED)} tasks without AdaBoost": LOGGED} | {
        model: [task for task in TASKS if task.endswith(model)] for model in MODELS
    }
    panels = [
        Panel([*_lines(rows, tasks)], title, "Trial", "Mean regret")
        for title, tasks in groups.items()
    ]
    notes = [
        f"Every search starts from the same {STARTS} trials. A line is drawn where a searcher has "
        "been run on all of a panel's tasks.",
        PUBLISHED_NOTE,
    ]
    yield Figure("Regret on Bayesmark, by trial", panels, 3, notes, name="regret")


def _lines(rows: Sequence[Searches], tasks: Sequence[str]) -> Iterator[Line]:
    trials = range(STARTS, TRIALS + 1)
    for row in rows:
        if all(row.courses.get(task) for task in tasks):
            means = [row.mean(tasks, Measure(number)) for number in trials]
            label = ", ".join(filter(None, [row.label, row.shortfall(TASKS)]))
            yield Line(trials, means, label, "reference" if row.searcher == LLAMBO else "plain")
