"""What a report holds: a page for each suite, the overviews, and the runs left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from vmlbench.analysis.board import Board
from vmlbench.analysis.comparison import Comparison
from vmlbench.analysis.contests import of_methods, of_models
from vmlbench.analysis.gaps import Paths
from vmlbench.reporting.comparison import comparison_page
from vmlbench.reporting.left_out import left_out_table, why_unfinished
from vmlbench.reporting.page import Page
from vmlbench.reporting.scorecard import FOLDER, Card, scorecard
from vmlbench.reporting.suite_tables import draw_tables
from vmlbench.reporting.table import Table
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm, Suite


def suite_folder(name: str) -> str:
    return f"suites/{name}"


def suite_page(suite: Suite, board: Board) -> Page:
    return Page(
        suite.name,
        suite_folder(suite.name),
        suite.summary,
        draw_tables(suite, board),
        lambda: (figure for draw in suite.figures for figure in draw(board)),
    )


@dataclass(frozen=True)
class Outline:
    runs: Sequence[StoredRun]
    suites: Sequence[Suite]  # Every one that is installed.
    seeds: int | None = None
    paths: Paths = field(default_factory=Paths)

    @cached_property
    def arms(self) -> list[Arm]:
        return [arm for suite in self.suites for arm in suite.arms]

    @cached_property
    def board(self) -> Board:
        return Board(self.runs, self.arms, self.seeds, self.paths)

    def has_runs(self, suite: Suite) -> bool:
        return bool(self.board.entrants(suite.arms))

    def page(self, suite: Suite) -> Page:
        """Its unfinished runs are listed too, since a model that finished none has no cell."""
        page = suite_page(suite, self.board)
        runs = dict.fromkeys(run for arm in suite.arms for run, _ in self.board.origins(arm))
        unfinished = [(run, why_unfinished(run)) for run in runs if not run.complete]
        return replace(page, tables=[*page.tables, *left_out_table(unfinished, self.board.labels)])

    @cached_property
    def cards(self) -> list[Card]:
        return list(scorecard(self.suites, self.board))

    def overviews(self) -> Iterator[Page]:
        if tables := [table for card in self.cards for table in card.tables()]:
            summary = "What is claimed and by whom, and whether these runs bear it out."
            yield Page(FOLDER, FOLDER, summary, tables)
        if (models := Comparison("model", of_models(self.board, self.arms))).has_rivals:
            yield comparison_page(models, Comparison("method", of_methods(self.board, self.arms)))

    def left_out(self) -> Iterator[Table]:
        """A table of the runs that no suite's table counts, if there are any."""
        cells = [(arm, entrant) for arm in self.arms for entrant in self.board.entrants([arm])]
        counted = {run for cell in cells for run in self.board.scores(*cell).runs}
        placed = {run for cell in cells for run in self.board.all_seeds(*cell)}

        def reason(run: StoredRun) -> str:
            if not run.complete:
                return why_unfinished(run)
            if run in placed:
                return "Beyond the seeds of their suite. To count them, add --seeds N."
            return f"No installed suite runs {run.manifest.method} on {run.manifest.task}."

        runs = ((run, reason(run)) for run in self.runs if run not in counted)
        return left_out_table(runs, self.board.labels)
