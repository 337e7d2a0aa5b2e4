"""A table for the site's first page: every model that ran, above the published ones."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.gaps import NOT_RUN
from vmlbench.analysis.scores import Scores
from vmlbench.reporting.cells import (
    arrow,
    best_cell,
    mean_and_spread,
    mean_cell,
    number,
    score_cell,
)
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.reporting.text import counted
from vmlbench.store.records import models_label, settings_label
from vmlbench.suite import Arm

PLACES = ("ahead", "level", "behind")
NOTE = (
    "Ahead: better than every published score of a task. Behind: worse than every one. Level: "
    "between them, or equal. This describes, and is no test."
)


@dataclass(frozen=True)
class AgainstPublished:
    title: str
    arms: Mapping[str, Arm]  # By the column's title.
    published: Mapping[str, Mapping[str, float]]  # For each model, its score by the task's name.
    notes: Sequence[str]
    best_of: int = 5  # As many seeds as the source picks from. More would flatter ours.
    controls: Mapping[str, Sequence[Arm]] = field(default_factory=dict)  # One for each column.

    def __call__(self, board: Board) -> Iterator[Table]:
        arms = list(self.arms.values())
        ours = [
            (entrant, [self._scores(board, arm, entrant) for arm in arms])
            for entrant in board.entrants(arms)
        ]
        rows = [
            [_name(entrant), Cell(self._standing(its)), *map(self._best, its)]
            for entrant, its in ours
        ]
        theirs = [
            [Cell(model), Cell(""), *(_as_published(its.get(a.task.name), a) for a in arms)]
            for model, its in self.published.items()
        ]
        floors = [
            [_name(entrant, name), Cell(""), *(_mean(board.scores(arm, entrant)) for arm in its)]
            for name, its in self.controls.items()
            for entrant in board.entrants(its)
        ]
        sections = {"Run here": rows, "Published": theirs, "With no LLM, run here (mean)": floors}
        if overall := self._standing([scores for _, its in ours for scores in its]):
            yield Table(
                f"{self.title}: {overall}",
                ["Model", "Standing", *(_heading(name, arm) for name, arm in self.arms.items())],
                [Section(rows, title) for title, rows in sections.items() if rows],
                [NOTE, *self.notes],
            )

    def _scores(self, board: Board, arm: Arm, entrant: Entrant) -> Scores:
        scores = board.scores(arm, entrant).at(range(self.best_of))
        return replace(scores, seeds=min(scores.seeds, self.best_of))

    def _best(self, scores: Scores) -> Cell:
        decimals = _decimals(scores)
        text = best_cell(scores, decimals, heading=self.best_of).text
        spread = mean_and_spread(scores, decimals) if len(scores.runs) > 1 else ""
        return score_cell(_started(scores), text, spread)

    def _standing(self, row: Sequence[Scores]) -> str:
        places = [self._place(scores) for scores in row if scores.runs]
        counts = [f"{place} on {places.count(place)}" for place in PLACES if place in places]
        return f"{', '.join(counts)} of {counted(len(places), 'score')}" if places else ""

    def _place(self, scores: Scores) -> str:
        task, ours = scores.runs[0].manifest.task, scores.rank(scores.best)
        theirs = [scores.rank(its[task]) for its in self.published.values() if task in its]
        return "ahead" if ours < min(theirs) else "behind" if ours > max(theirs) else "level"


def _name(entrant: Entrant, method: str = "") -> Cell:
    name = f"{method} {models_label(entrant.models)}".strip()
    return Cell(name, settings_label(entrant.departures))


def _heading(name: str, arm: Arm) -> str:
    return f"{name}\n{arm.task.metric.title} {arrow(arm.task.metric)}"


def _mean(scores: Scores) -> Cell:
    return mean_cell(_started(scores), _decimals(scores))


def _started(scores: Scores) -> Scores:
    """Keep quiet about runs that no one began. The suite's own tables have their commands."""
    return replace(scores, missing=tuple(each for each in scores.missing if each.state != NOT_RUN))


def _decimals(scores: Scores) -> int:
    """Keep four digits of the best score, down to what is only rounding."""
    return min(8, max(0, 3 - math.floor(math.log10(abs(scores.best or 1)))))


def _as_published(value: float | None, arm: Arm) -> Cell:
    if value is None:
        return Cell(DASH)
    metric = arm.task.metric
    return Cell(f"{value:g}" if value and not metric.is_percent else number(value, metric))
