"""What the runs have learned so far, as lines beneath the progress bar."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from os.path import commonprefix
from statistics import median

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from vmlbench.events import DescriptionChanged, Event, RunEnded, StepEnded
from vmlbench.hpo.problem import Problem
from vmlbench.learning.dataset import Dataset
from vmlbench.reporting.cells import percent
from vmlbench.reporting.text import counted, printable
from vmlbench.runner.job import Job
from vmlbench.store.records import models_label, settings_label
from vmlbench.task import Metric

MOST_RUNS, MOST_LINES = 3, 16  # Shown at once.
LEAST_LINES = 4  # For one run: its name, its scores and two of its description.
INDENT = "  "
BARS, MOST_BARS = "▁▂▃▄▅▆▇█", 20
# They join emoji, and terminals differ on how wide the result is.
_JOINERS = re.compile("[\u200d\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")


@dataclass(frozen=True)
class _Description:
    text: str = ""
    previous: str = ""

    @cached_property
    def line(self) -> str:
        return _one_line(self.text)

    @cached_property
    def first_change(self) -> int:
        return len(commonprefix([self.line, _one_line(self.previous)]))  # noqa: RUF071

    def lines(self, console: Console, width: int, height: int) -> list[str]:
        """One that is too long is shown from its first change, since some only grow at the end."""

        def wrapped(start: int) -> list[str]:
            text = ("… " if start else "") + self.line[start : start + 2 * width * height]
            return [line.plain.rstrip() for line in Text(text).wrap(console, width)]

        lines = wrapped(0)
        if len(lines) > height and (start := self.first_change - width // 2) > 0:
            lines = wrapped(self.line.find(" ", start, self.first_change) + 1 or start)
        if len(lines) > height:
            lines[height - 1] = _cut(f"{lines[height - 1]} …", width)
        return lines[:height] if self.line else []


@dataclass
class _Course:
    job: Job
    step: int = 0
    scores: list[float] = field(default_factory=list)  # NaN for a step with no finite score.
    description: _Description = field(default_factory=_Description)

    @cached_property
    def name(self) -> str:
        run = self.job.run.manifest
        models = models_label({role: model.title for role, model in run.models.items()})
        names = run.task, f"run {run.seed + 1}", run.method, settings_label(run.variant), models
        return _one_line(" · ".join(filter(None, names)))

    def score_line(self, width: int) -> str:
        data, scores = self.job.run.data, self.scores.copy()
        metric = data.metric if isinstance(data, Dataset) else None

        def shown(score: float) -> str:
            if math.isnan(score):
                return "none"
            return percent(score) if metric and metric.is_percent else f"{score:.4g}"

        if not scores:
            return f"step {self.step}"
        if isinstance(data, Problem):
            lowest = min(_known(scores), default=math.nan)
            words = f"trial {self.step} · error {shown(scores[-1])}, lowest {shown(lowest)}"
        else:
            title = f"batch {_one_line(metric.title)}" if metric else "score"
            ends = " → ".join(map(shown, [scores[0], *scores[1:][-1:]]))
            words = f"step {self.step} · {title} {ends}"
        room = min(MOST_BARS, width - cell_len(words) - 1)
        return f"{words} {_bars(scores, room, metric)}".rstrip()


class LearningView:
    """Events only leave their values here. The display's own thread does the layout."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self.trials = 0  # Of all searches.
        self._jobs = {job.id: job for job in jobs}
        self._courses: dict[str, _Course] = {}

    def take(self, event: Event) -> None:
        if isinstance(event, RunEnded):
            self._courses.pop(event.run, None)
            return
        if not (course := self._courses.get(event.run)):
            course = self._courses[event.run] = _Course(self._jobs[event.run])
        course.step = event.step
        match event:
            case StepEnded(score=score):
                course.scores.append(math.nan if score is None or math.isinf(score) else score)
                self.trials += isinstance(course.job.run.data, Problem)
            case DescriptionChanged(description=text):
                course.description = _Description(text, course.description.text)

    def lines(self, console: Console, width: int, height: int) -> Iterator[Text]:
        """A run keeps its place until it ends or is paused, so that one can read along."""
        going = [each for each in self._courses.copy().values() if each.job.may_call.is_set()]
        height, inner = min(height, MOST_LINES) - 1, width - len(INDENT)
        shown = going[: min(MOST_RUNS, max(0, height) // LEAST_LINES)] if inner > 2 else []
        for course in shown:
            yield Text(_cut(course.name, width), "bold")
            yield Text(INDENT + _cut(course.score_line(inner), inner), "cyan")
            for line in course.description.lines(console, inner, height // len(shown) - 2):
                yield Text(INDENT + line)
        if shown and (others := len(going) - len(shown)):
            yield Text(_cut(f"and {counted(others, 'more run')}", width), "dim")


def _one_line(text: str) -> str:
    return printable(" ".join(_JOINERS.sub("", text).split()))


def _cut(line: str, width: int) -> str:
    (text := Text(line)).truncate(width, overflow="ellipsis")
    return text.plain


def _known(scores: Iterable[float]) -> list[float]:
    return [score for score in scores if not math.isnan(score)]


def _bars(scores: Sequence[float], room: int, metric: Metric | None) -> str:
    """A bar for each step, or for the median of each stretch of steps. No score leaves a gap."""
    if (count := min(room, len(scores))) < 2:
        return ""
    edges = pairwise(len(scores) * n // count for n in range(count + 1))
    values = [median(_known(scores[start:end]) or [math.nan]) for start, end in edges]
    if metric and metric.heavy_tailed:
        zero = math.log(min((value for value in values if value > 0), default=1)) - 1
        values = [zero if value <= 0 else math.log(value) for value in values]
    ends = _known(values) + ([0, 1] if metric and metric.is_percent else [])
    low, high = min(ends, default=0), max(ends, default=0)
    shares = ((value - low) / (high - low or 1) for value in values)
    return "".join(" " if math.isnan(s) else BARS[round(s * (len(BARS) - 1))] for s in shares)
