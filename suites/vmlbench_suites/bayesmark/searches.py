"""The searches of each searcher on all tasks, ours and the published ones, in one form."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from statistics import fmean

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.hpo.tuning import read_trials
from vmlbench.store.runs import StoredRun
from vmlbench_suites.bayesmark import published
from vmlbench_suites.bayesmark.arms import ARMS, DEFAULTS
from vmlbench_suites.bayesmark.regret import Course, Measure
from vmlbench_suites.bayesmark.tasks import TASKS, TRIALS

LLAMBO = "LLAMBO (published)"
LOGGED = [name for name in TASKS if not name.endswith(published.CHANGED)]


@dataclass(frozen=True)
class Searches:
    searcher: str
    courses: Mapping[str, Mapping[int, Course]]  # By task and seed.
    variant: str = ""  # Its model, and its departures from the suite's settings.
    scores: Mapping[str, Scores] = field(default_factory=dict)  # By task, if it was run here.

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.searcher, self.variant]))

    def runs(self, tasks: Collection[str]) -> list[StoredRun]:
        return [run for task in tasks if task in self.scores for run in self.scores[task].runs]

    def shortfall(self, tasks: Collection[str]) -> str:
        made, due = len(self.runs(tasks)), sum(self.scores[t].seeds for t in tasks if self.scores)
        return f"{made} of {due} runs" if made < due else ""

    def regrets(self, task: str, measure: Measure) -> dict[int, float]:
        """By seed. A search that was shorter than the measure has none."""
        courses = self.courses.get(task, {}).items()
        return {n: each.regret(measure) for n, each in courses if each.trials >= measure.trials}

    def mean(self, tasks: Collection[str], measure: Measure) -> float | None:
        """Each task that has a search counts alike."""
        by_task = [self.regrets(task, measure).values() for task in tasks]
        means = [fmean(regrets) for regrets in by_task if regrets]
        return fmean(means) if means else None

    def less(self, other: "Searches", measure: Measure) -> list[float]:
        """For each task, the mean difference over the seeds, and so starts, that both have."""
        differences = []
        for task in TASKS:
            ours, theirs = self.regrets(task, measure), other.regrets(task, measure)
            if self.searcher == DEFAULTS and ours:  # They are the same at any seed.
                ours = dict.fromkeys(theirs, fmean(ours.values()))
            if seeds := ours.keys() & theirs.keys():
                differences.append(fmean(ours[seed] - theirs[seed] for seed in seeds))
        return differences


def searches_on(board: Board) -> list[Searches]:
    """A searcher that needs no model is listed even if it has not been run."""
    found = []
    for searcher, arms in ARMS.items():
        unmade = [] if arms[0].prompts else [Entrant({}, {}, {})]
        for entrant in board.entrants(arms) or unmade:
            scores = {arm.task.name: board.scores(arm, entrant) for arm in arms}
            courses = {
                task: {run.manifest.seed: _course(run, searcher) for run in each.runs}
                for task, each in scores.items()
            }
            found.append(Searches(searcher, courses, entrant.label, scores))
    seeds = board.seeds(arms[0])
    logged = {
        task: {
            seed: Course(task, records, TRIALS)
            for seed, records in zip(seeds, published.records(task), strict=False)
        }
        for task in LOGGED
    }
    return [*found, Searches(LLAMBO, logged)]


def _course(run: StoredRun, searcher: str) -> Course:
    trials = read_trials(run.details())
    return Course.of(run.manifest.task, trials, math.inf if searcher == DEFAULTS else len(trials))
