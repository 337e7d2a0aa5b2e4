"""A run as Python users get it: with its steps, its predictions and its story."""

from dataclasses import dataclass
from functools import cached_property

from vmlbench.analysis.scores import Scores
from vmlbench.hpo.methods import Search
from vmlbench.hpo.tuning import read_trials
from vmlbench.method import Method
from vmlbench.methods.supervised import SupervisedMethod
from vmlbench.methods.trace import Trace
from vmlbench.reporting.displays import Rows, Story
from vmlbench.reporting.facts import whole_story
from vmlbench.store.runs import StoredRun
from vmlbench.task import Metric


@dataclass(frozen=True, eq=False, repr=False)
class Run(StoredRun):
    """A run that isn't complete has no steps, predictions or description."""

    method: Method
    metric: Metric  # Its task's.

    @property
    def score(self) -> float | None:
        """None unless it is complete, and did not fail."""
        return Scores(self.metric).value(self) if self.complete else None

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.result.status}>"

    @property
    def description(self) -> str:
        """The text that it learned."""
        return self._trace.description

    @property
    def steps(self) -> Rows:
        """A row for each step of training, or each trial of a search."""
        if not (self.complete and isinstance(self.method, Search)):
            return step_rows(self._trace)
        return Rows(
            {"trial": number, "error": trial.error}
            | {f"params_{name}": value for name, value in (trial.config or {}).items()}
            | {"failure": trial.failure, "reply": trial.reply}
            for number, trial in enumerate(read_trials(self.details()), 1)
        )

    @property
    def predictions(self) -> Rows:
        """A row for each example of the last test. One with no answer has None."""
        trace = self._trace
        pairs = zip(trace.test, trace.tests[-1].predictions, strict=True) if trace.tests else ()
        return Rows({"input": p.input, "target": p.y, "prediction": answer} for p, answer in pairs)

    @property
    def story(self) -> Story:
        """What `vmlbench show` prints."""
        return Story(whole_story(self, {self.method.name: type(self.method)}, self.metric))

    def _repr_html_(self) -> str:
        return self.story._repr_html_()

    @cached_property
    def _trace(self) -> Trace:
        learns = self.complete and isinstance(self.method, SupervisedMethod)
        return Trace.read(self.details()) if learns else Trace([], [], [])


def step_rows(trace: Trace) -> Rows:
    """The batch is scored before a step's update, and the others after it."""
    tests = {test.step: test.score for test in trace.tests}
    return Rows(
        {
            "step": number,
            "batch_score": step.score,
            "holdout_score": step.holdout_score,
            "test_score": tests.get(number),
            "description": step.description,
            "reasoning": step.reasoning,
        }
        for number, step in enumerate(trace.steps, 1)
    )
