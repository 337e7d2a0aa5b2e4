"""The kinds of panel in the paper's figures. A suite declares each by its arms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import mean, stdev
from typing import Any, Literal, NamedTuple, Protocol

from vmlbench.analysis.board import Board
from vmlbench.analysis.scores import Scores
from vmlbench.learning.answers import likeliest
from vmlbench.methods.trace import Point, Trace
from vmlbench.reporting.curves import training_panel
from vmlbench.reporting.figure import Figure, Line, Mark, Panel, Points, Regions, Span
from vmlbench.reporting.names import for_entrant
from vmlbench.suite import Arm

ScoresOf = Callable[[Arm], Scores]
CAPTION_LENGTH = 300


class Plot(Protocol):
    @property
    def arms(self) -> Sequence[Arm]: ...

    def draw(self, scores_of: ScoresOf) -> Panel: ...


def figure(
    title: str, *plots: Plot, columns: int = 3, notes: Sequence[str] = (), name: str = ""
) -> Callable[[Board], Iterator[Figure]]:
    """Declare a figure that is drawn once for each model."""
    arms = [arm for plot in plots for arm in plot.arms]
    on_grid = [plot.arm for plot in plots if isinstance(plot, Boundary)]

    def draw(board: Board) -> Iterator[Figure]:
        for entrant in board.entrants([arm for arm in arms if arm.method.templates()]):
            scores_of = partial(board.scores, entrant=entrant)
            gaps = [
                scores_of(arm).gap_in("grid") if arm in on_grid else scores_of(arm).gap
                for arm in arms
            ]
            panels = [plot.draw(scores_of) for plot in plots]
            yield for_entrant(Figure(title, panels, columns, notes, gaps, name), entrant)

    return draw


@dataclass(frozen=True)
class Curves:
    """Scores by step: each run thin, and their mean thick."""

    series: Mapping[str, Arm]
    title: str = ""
    on: Literal["batch", "test"] = "batch"

    @property
    def arms(self) -> list[Arm]:
        return list(self.series.values())

    def draw(self, scores_of: ScoresOf) -> Panel:
        series = {label: scores_of(arm) for label, arm in self.series.items()}
        return training_panel(series, self.title, self.on)


@dataclass(frozen=True)
class _OfOneArm:
    arm: Arm
    label: str = "VML"
    task: str = ""  # For the title, where a figure has several.

    def _title(self, which: str) -> str:
        return f"{self.task}: {self.label}, {which}" if self.task else f"{self.label}, {which}"

    @property
    def arms(self) -> list[Arm]:
        return [self.arm]


class Fit(_OfOneArm):
    """The best run's predictions beside the truth, above what it learned."""

    def draw(self, scores_of: ScoresOf) -> Panel:
        if not (trace := _best(scores_of(self.arm))):
            return Panel([])
        train_x = _axis(trace.train)
        marks: list[Mark] = [
            Span(min(train_x), max(train_x), "Training range"),
            Points(train_x, [point.y for point in trace.train], "Training data", faint=True),
            Line(_axis(trace.test), [point.y for point in trace.test], "Truth", "reference"),
            Line(_axis(trace.test), trace.tests[-1].predictions, self.label),
        ]
        return Panel(marks, self._title("best run"), "x", "y", text=_caption(trace.description))


class Boundary(_OfOneArm):
    """The training set, over the grid of `--curves` as the best run that has one predicts it."""

    def draw(self, scores_of: ScoresOf) -> Panel:
        scores = scores_of(self.arm)
        gridded = replace(scores, runs=tuple(r for r in scores.runs if "grid" in r.result.tests))
        if not (trace := _best(gridded) or _best(scores)):
            return Panel([])
        points: list[Mark] = []
        for name in sorted({_class_name(point.y) or "" for point in trace.train}):
            members = [point for point in trace.train if _class_name(point.y) == name]
            points.append(Points(_axis(members), _axis(members, 1), name))
        if not (grid := trace.grid):
            return Panel(points, self._title("no grid yet"), "x", "y")
        regions = Regions(_axis(grid), _axis(grid, 1), [_class_name(point.y) for point in grid])
        which = "best run" if gridded.best_run is scores.best_run else "best run with a grid"
        title, caption = self._title(which), _caption(trace.description)
        return Panel([regions, *points], title, "x", "y", text=caption)


class Descriptions(_OfOneArm):
    """The best run's scores with no description, with its first one and with its last."""

    def draw(self, scores_of: ScoresOf) -> Panel:
        scores = scores_of(self.arm)
        if not scores.runs:
            return Panel([])
        best = scores.best
        traces = {
            run.manifest.seed: Trace.read(run.details())
            for run in scores.runs
            if scores.value(run) == best
        }
        seed, trace = max(traces.items(), key=lambda each: len(_updates(each[1])))
        updates = _updates(trace)
        shown = sorted({*updates[:1], *updates[-1:]})
        tests = {test.step: test.score for test in trace.tests}
        tests |= dict.fromkeys(updates[-1:], trace.tests[-1].score)
        tested = {x: tests[step] for x, step in enumerate([0, *shown]) if step in tests}
        steps = [trace.steps[step - 1] for step in shown]
        held_out = [step.holdout_score for step in steps]
        marks: list[Mark] = [
            Line(list(tested), list(tested.values()), "Test"),
            Points(list(tested), list(tested.values()), "Test"),
            Points(range(1, len(steps) + 1), held_out, "Holdout", faint=True),
        ]
        names = [f"Step {n}: {step.description}" for n, step in zip(shown, steps, strict=True)]
        return Panel(
            marks,
            self._title(f"best run (Run {seed + 1})"),
            y_label=scores.metric.title,
            percent=scores.metric.is_percent,
            x_names=["Untrained", *names],
        )


@dataclass(frozen=True)
class Samples(_OfOneArm):
    """A probe's mean output at each input with its standard deviation, or the same as errors."""

    truth: str = "Truth"
    errors: bool = field(default=False, kw_only=True)

    def draw(self, scores_of: ScoresOf) -> Panel:
        if not (outputs := sampled(scores_of(self.arm))):
            return Panel([])
        x, spreads = [each.x for each in outputs], [each.spread for each in outputs]
        means = [each.mean - each.y if self.errors else each.mean for each in outputs]
        truth = Line(x, [0 if self.errors else each.y for each in outputs], self.truth, "reference")
        panel = Panel([truth, Points(x, means, "Mean ± sd", spreads)], self.label, "x", "Output")
        if self.errors:
            return replace(panel, y_label="Error")
        return replace(panel, text=_caption(self.arm.settings["description"]))


class Output(NamedTuple):
    x: float
    y: float
    mean: float
    spread: float | None


def sampled(scores: Scores) -> list[Output]:
    """Sum up the runs' answers at each test input that has any."""
    traces = [Trace.read(run.details()) for run in scores.runs]
    outputs = []
    for n, point in enumerate(traces[0].test if traces else ()):
        if answers := [y for each in traces if (y := each.tests[-1].predictions[n]) is not None]:
            spread = stdev(answers) if len(answers) > 1 else None
            outputs.append(Output(point.x[0], point.y, mean(answers), spread))
    return outputs


def _best(scores: Scores) -> Trace | None:
    return Trace.read(scores.best_run.details()) if scores.runs else None


def _updates(trace: Trace) -> list[int]:
    """Return the steps, from 1, that took a new description."""
    return [number for number, step in enumerate(trace.steps, 1) if not step.kept]


def _axis(points: Sequence[Point], number: int = 0) -> list[float]:
    return [point.x[number] for point in points]


def _caption(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= CAPTION_LENGTH else f"{text[:CAPTION_LENGTH]}…"


def _class_name(answer: Any) -> str | None:
    label = likeliest(answer) if isinstance(answer, list) else answer
    return None if label is None else f"Class {label}"
