"""The tables of a user's suite: for each task, the scores and the learned descriptions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from vmlbench.analysis.board import Board
from vmlbench.analysis.scores import Scores
from vmlbench.methods.ape import APE
from vmlbench.methods.controls import Constant
from vmlbench.methods.gepa import GEPA
from vmlbench.methods.trace import Trace
from vmlbench.methods.vml import VML
from vmlbench.reporting.cells import mean_cell, number, ranked, side_cell, titled, with_best
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.store.records import settings_label
from vmlbench.suite import Arm, Suite
from vmlbench.tabular.split import Split

NOTE = "± is the standard deviation of runs. The best run is picked on the test set."
FLOOR_NOTE = "constant is the one answer that does best on the test set."
DESCRIBING = (VML, APE, GEPA)
Line = tuple[Arm, str, Scores]  # With the label of its models.


def plain_suite(
    name: str, summary: str, arms: Sequence[Arm], splits: Mapping[str, Split] | None = None
) -> Suite:
    """Make a suite with these tables. `splits` describe those of its tasks that are tables."""
    tables = [partial(_tables, arms=arms, splits=splits or {})]
    return Suite(name, summary, arms, tables, headlines=tables)


def _tables(board: Board, arms: Sequence[Arm], splits: Mapping[str, Split]) -> Iterator[Table]:
    for task in dict.fromkeys(arm.task.name for arm in arms):
        lines = [
            (arm, entrant.label, scores)
            for arm in arms
            if arm.task.name == task
            for entrant in board.entrants([arm])
            if (scores := board.scores(arm, entrant)).runs
        ]
        if not lines:
            continue
        split, decimals = splits.get(task), _decimals(lines)
        title = f"{split.schema.target} in {split.source} ({task})" if split else task
        yield replace(_scores(title, lines, decimals, split.notes if split else ()), name=task)
        if learned := [line for line in lines if isinstance(line[0].method, DESCRIBING)]:
            learned.sort(key=lambda line: line[2].rank(line[2].best))
            best = _descriptions(f"What the best run learned: {title}", learned[:1], decimals)
            yield replace(best, name=f"{task}-learned")
            if rest := learned[1:]:
                heading = f"What other models and settings learned, best first: {title}"
                yield replace(_descriptions(heading, rest, decimals), name=f"{task}-others")


def _scores(title: str, lines: Sequence[Line], decimals: int, notes: Sequence[str]) -> Table:
    metric = lines[0][2].metric
    rows = [
        [
            Cell(_method(arm), model),
            Cell(str(len(scores.runs))),
            mean_cell(scores, decimals),
            ranked(side_cell(scores, number(scores.best, metric, decimals)), scores, scores.best),
        ]
        for arm, model, scores in lines
    ]
    floor = [FLOOR_NOTE] * any(isinstance(arm.method, Constant) for arm, _, _ in lines)
    columns = ["Method", "Runs", "Mean", "Best"]
    return Table(titled(metric, title), columns, with_best([Section(rows)]), [*notes, *floor, NOTE])


def _descriptions(title: str, lines: Sequence[Line], decimals: int) -> Table:
    sections = []
    for arm, model, scores in lines:
        best = scores.best_run
        score = f"{scores.metric.title} {number(scores.best, scores.metric, decimals)}"
        text = Trace.read(best.details()).description or "The optimizer gave no description."
        cell = Cell(text, f"{score} in {best.id}", runs=(best.id,))
        sections.append(Section([[cell]], f"{_method(arm)}: {model}"))
    note = "To see each step: vmlbench show RUN. To ask about one: vmlbench ask RUN QUESTION."
    return Table(title, ["Description"], sections, [note])


def _method(arm: Arm) -> str:
    settings = settings_label(arm.method.model_dump(mode="json", exclude_unset=True))
    return f"{arm.method.name} [{settings}]" if settings else arm.method.name


def _decimals(lines: Sequence[Line]) -> int:
    """Give the smallest error three significant digits, whatever the target's scale."""
    if not lines[0][2].metric.is_loss:
        return 3
    errors = [best for _, _, scores in lines if (best := scores.best)] or [1.0]
    least = max(min(map(abs, errors)), max(map(abs, errors)) / 1e4)  # Not for a near-perfect fit.
    return max(0, 2 - math.floor(math.log10(least)))
