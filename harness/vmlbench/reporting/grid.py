"""One score in each cell, with models, methods and tasks as the rows and columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.reporting.cells import arrow, best_cell, mean_cell, with_best
from vmlbench.reporting.layout import Entry, by_label, by_task, rows_for
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.store.runs import StoredRun

Axis = Literal["model", "method", "task"]
Score = Literal["best", "mean"]
ScoreCell = Callable[[Scores], Cell]
NO_MODEL = "No LLM"
BOLD_NOTE = "Bold: the best of the scores made here on one test set. It is no test of significance."


def model_cell(entrant: Entrant) -> Cell:
    return Cell(entrant.label if entrant.models else f"{NO_MODEL} {entrant.label}".strip())


def task_title(entry: Entry) -> str:
    task = entry.arm.task
    return f"{task.name} ({task.metric.title} {arrow(task.metric)})"


def grid(
    board: Board, entries: Sequence[Entry], across: Axis, cell: ScoreCell
) -> tuple[list[str], list[Section]]:
    """Return the headings and the sections. The two axes that aren't `across` name the rows."""

    def cells(entrant: Entrant, group: Iterable[Entry | None]) -> Iterator[Cell]:
        return (cell(each.scores(board, entrant)) if each else Cell(DASH) for each in group)

    tasks, methods = by_task(entries), by_label(entries)
    if across == "model":
        entrants = board.entrants([entry.arm for entry in entries])
        rows = [
            [Cell(task_title(entry)), Cell(entry.label)]
            + [cell(entry.scores(board, entrant)) for entrant in entrants]
            for group in tasks.values()
            for entry in group
        ]
        columns = ["Task", "Method", *(model_cell(entrant).text for entrant in entrants)]
        return columns, with_best([Section(rows)], across=True)
    if across == "method":
        rows = [
            [
                model_cell(entrant),
                Cell(task_title(group[0])),
                *cells(entrant, map({each.label: each for each in group}.get, methods)),
            ]
            for entrant, group in rows_for(board, tasks.values())
        ]
        return ["Model", "Task", *methods], with_best([Section(rows)], across=True)
    parts: dict[bool, list[list[Cell]]] = {True: [], False: []}
    for entrant, group in rows_for(board, methods.values()):
        scores = cells(entrant, map({each.arm.task.name: each for each in group}.get, tasks))
        parts[bool(entrant.models)].append([model_cell(entrant), Cell(group[0].label), *scores])
    columns = ["Model", "Method", *(task_title(group[0]) for group in tasks.values())]
    return columns, with_best([Section(rows) for rows in parts.values() if rows])


def grid_table(
    board: Board, entries: Sequence[Entry], rows: Axis | None, across: Axis, score: Score
) -> Table:
    """A grid whose rows are grouped by `rows`."""
    seeds = len(board.seeds(entries[0].arm))
    cell: ScoreCell = partial(best_cell, heading=seeds) if score == "best" else mean_cell
    columns, sections = grid(board, _labelled(board, entries), across, cell)
    if rows == columns[1].lower():
        columns[:2] = columns[1], columns[0]
        sections = list(map(_by_second_name, sections))
    notes = ["± is the standard deviation of runs.", BOLD_NOTE]
    if score == "mean":
        return Table("Test scores, mean of runs", columns, sections, notes)
    notes.insert(0, "Best@n picks on the test set.")
    return Table(f"Test scores, Best@{seeds}", columns, sections, notes)


def _labelled(board: Board, entries: Sequence[Entry]) -> list[Entry]:
    """A heading stands for the runs of every model, on every task."""
    runs: dict[str, list[StoredRun]] = defaultdict(list)
    for entry in entries:
        for entrant in board.entrants([entry.arm]):
            runs[entry.label] += entry.scores(board, entrant).runs
    return [replace(entry, label=entry.label_for(runs[entry.label])) for entry in entries]


def _by_second_name(section: Section) -> Section:
    order = [row[1].text for row in section.rows]
    rows = sorted(section.rows, key=lambda row: order.index(row[1].text))
    return replace(section, rows=[[second, first, *rest] for first, second, *rest in rows])
