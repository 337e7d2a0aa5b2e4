"""Choosing stored runs by what they are, and listing them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vmlbench.analysis.board import Board
from vmlbench.analysis.scores import Scores
from vmlbench.analysis.updates import updates_of
from vmlbench.api.selecting import open_results, status_of
from vmlbench.errors import unknown
from vmlbench.own.stored import registry_for
from vmlbench.reporting.caveats import failed_updates, troubled_calls
from vmlbench.reporting.cells import caveats, precise
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.reporting.text import counted
from vmlbench.store.records import models_label
from vmlbench.store.runs import StoredRun

STATUSES = ("complete", "failed", "untrained", "incomplete", "skipped", "damaged")


@dataclass(kw_only=True)
class Choice:
    suite: list[str] = field(default_factory=list)
    "Only the runs of this suite."
    task: list[str] = field(default_factory=list)
    "Only this task."
    method: list[str] = field(default_factory=list)
    "Only this method."
    model: list[str] = field(default_factory=list)
    "Only this model, by spec or display name."
    model_version: list[str] = field(default_factory=list)
    "Only the runs that this version of a model answered."
    seed: list[int] = field(default_factory=list)
    "Only this seed. Tables call seed 0 Run 1."
    status: list[str] = field(default_factory=list)
    "Only runs that are complete, failed, untrained, incomplete, skipped or damaged."


class Catalogue:
    """The runs in a results folder, as the tables see them."""

    def __init__(self, results: Path) -> None:
        self.runs, self.paths = open_results(results)
        self.registry = registry_for(results)

    @cached_property
    def board(self) -> Board:
        arms = (arm for suite in self.registry.suites.values() for arm in suite.arms)
        return Board(self.runs, arms, paths=self.paths)

    def choose(self, names: Sequence[str], choice: Choice) -> list[StoredRun]:
        """Keep the runs whose id holds one of `names`, and that pass every filter."""
        chosen = self.runs
        for name in names:
            if not any(name in run.id for run in self.runs):
                raise unknown("run", name, [run.id for run in self.runs])
        if names:
            chosen = [run for run in chosen if any(name in run.id for name in names)]
        if choice.suite:
            arms = (arm for suite in self.registry.find_suites(choice.suite) for arm in suite.arms)
            placed = {run for arm in arms for run, _ in self.board.origins(arm)}
            chosen = [run for run in chosen if run in placed]
        for kind, wanted, values in (
            ("task", choice.task, lambda run: [run.manifest.task]),
            ("method", choice.method, lambda run: [run.manifest.method]),
            ("model", choice.model, self._model_names),
            ("model version", choice.model_version, _versions),
            ("seed", list(map(str, choice.seed)), _seeds),
            ("status", choice.status, self._statuses),
        ):
            if wanted:
                found = {run: set(values(run)) for run in self.runs}
                known = STATUSES if kind == "status" else sorted(set().union(*found.values()))
                for name in wanted:
                    if name not in known:
                        raise unknown(kind, name, known)
                chosen = [run for run in chosen if not found[run].isdisjoint(wanted)]
        return chosen

    def table(self, runs: Sequence[StoredRun]) -> Table:
        rows = [
            [
                Cell(run.id, run.variant),
                Cell(models_label(self.board.labels.of(run))),
                Cell(status_of(run, self.registry.tasks)),
                *self._outcome(run),
            ]
            for run in runs
        ]
        columns = ["Run", "Model", "Status", "Score", "Notes"]
        return Table(counted(len(runs), "run"), columns, [Section(rows)])

    def _outcome(self, run: StoredRun) -> list[Cell]:
        if run.complete and (task := self.registry.tasks.get(run.manifest.task)):
            scores = Scores(task.metric, (run,))
            score, notes = precise(scores.best, task.metric), caveats(scores)
            shown = Cell(score, task.metric.title)
        else:
            shown, notes = Cell(DASH), [*failed_updates([run]), *troubled_calls([run])]
        return [shown, Cell("\n".join(filter(None, [run.result.reason, *notes])))]

    def _model_names(self, run: StoredRun) -> Iterable[str]:
        names = (name for model in run.manifest.models.values() for name in model.names)
        return [*names, *self.board.labels.of(run).values()]

    def _statuses(self, run: StoredRun) -> Iterable[str]:
        yield status_of(run, self.registry.tasks)
        if updates_of(run).never_trained:
            yield "untrained"


def _versions(run: StoredRun) -> Iterable[str]:
    return (version for spent in run.result.spending.values() for version in spent.versions)


def _seeds(run: StoredRun) -> Iterable[str]:
    return [str(run.manifest.seed)] if run.has_manifest else []
