"""The course of a learning run: its steps, its tests and its curve."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vmlbench.learning.dataset import unanswered
from vmlbench.learning.text_scores import TextScore, accepted
from vmlbench.methods.trace import FEEDBACK_TITLES, NO_REPLY, Point, Step, Test, Trace
from vmlbench.reporting.cells import percent, precise
from vmlbench.reporting.site.course import Call, Calls, Chart, Course, Part, Row, Series
from vmlbench.task import Metric

COLUMNS = ("Input", "Prediction", "Target")
UPDATE_PHASES = ("loss", "prediction_gradient", "description_gradient", "update", "summary")


def learning_course(
    trace: Trace, settings: Mapping[str, Any], metric: Metric, calls: Calls
) -> Course:
    given = [
        (name.capitalize(), settings[name])
        for name in ("definition", "prior")
        if settings.get(name)
    ]
    parts = [Part("given", "Given", texts=given)] if given else []
    parts += [_step(n, step, trace, metric, calls) for n, step in enumerate(trace.steps, 1)]
    if trace.candidates:
        texts = [
            (
                f"Candidate {n}, " + ("no score" if c.score is None else f"{c.score:.4g}"),
                c.description,
            )
            for n, c in enumerate(trace.candidates, 1)
        ]
        parts.append(Part("candidates", "Candidates", "the best first", texts=texts))
    parts += [_test(test, trace, metric, calls) for test in trace.tests]
    outcome = ("What it learned", trace.description) if trace.description else None
    return Course(parts, outcome, _chart(trace, metric) if len(trace.steps) > 1 else None)


def _step(number: int, step: Step, trace: Trace, metric: Metric, calls: Calls) -> Part:
    batch = [trace.train[index] for index in step.batch]
    rows = list(_rows(batch, step.predictions, metric, calls, f"train/{number}"))
    updates = calls.take(*(f"{phase}/{number}" for phase in UPDATE_PHASES))
    folded = {
        "The optimizer's replies": [] if step.kept else updates,
        "Trials on the holdout": calls.take(f"holdout/{number}"),
    }
    remarks = [f"batch {_scored(step, metric)}"]
    if step.holdout_score is not None:
        remarks.append(f"holdout {precise(step.holdout_score, metric)}")
    if step.kept and step.kept != NO_REPLY:
        remarks.append(f"the description stays: {step.kept}")
    texts = [*zip(FEEDBACK_TITLES, step.feedback, strict=False), ("Reasoning", step.reasoning)]
    return Part(
        f"step-{number}",
        f"Step {number}",
        "; ".join(remarks),
        fault=_why_no_update(updates) if step.kept == NO_REPLY else "",
        description=step.description,
        texts=[(title, text) for title, text in texts if text],
        replies=updates if step.kept else [],
        caption="The batch, before the update",
        columns=COLUMNS,
        rows=rows,
        folded=[(title, its) for title, its in folded.items() if its],
    )


def _why_no_update(updates: Sequence[Call]) -> str:
    failures = Counter(call.failure for call in updates if call.failure)
    counts = ", ".join(f"{n} {failure}" for failure, n in sorted(failures.items()))
    return f"no update: the optimizer's replies could not be used{counts and f' ({counts})'}"


def _test(test: Test, trace: Trace, metric: Metric, calls: Calls) -> Part:
    when = f" after step {test.step}" if test.step else " before training"
    return Part(
        f"test-{test.step}",
        f"Test{when if trace.steps else ''}",
        _scored(test, metric),
        columns=COLUMNS,
        rows=list(_rows(trace.test, test.predictions, metric, calls, f"test/{test.step}")),
        is_open=not trace.steps and not trace.candidates,
    )


def _rows(
    points: Sequence[Point], predictions: Sequence[Any], metric: Metric, calls: Calls, place: str
) -> Iterator[Row]:
    for index, (point, answer) in enumerate(zip(points, predictions, strict=True)):
        is_wrong = answer is None or (isinstance(answer, str) and answer != point.y)
        target = str(point.y)
        if isinstance(metric.compute, TextScore):
            is_wrong, target = metric.compute.of(point.y, answer) < 1, " | ".join(accepted(point.y))
        yield Row(
            [point.input, "no answer" if answer is None else str(answer), target],
            calls.take(f"{place}/{index}", replies_only=True),
            "wrong" if is_wrong else "",
        )


def _score(scored: Step | Test, metric: Metric) -> float | None:
    return None if unanswered(scored.predictions) > metric.max_unanswered else scored.score


def _scored(scored: Step | Test, metric: Metric) -> str:
    text, share = precise(_score(scored, metric), metric), unanswered(scored.predictions)
    return f"{metric.title} {text}" + (f", {percent(share)} unanswered" if share else "")


def _chart(trace: Trace, metric: Metric) -> Chart:
    steps = list(enumerate(trace.steps, 1))
    batch = [(n, _score(step, metric), f"step-{n}") for n, step in steps]
    holdout = [(n, s.holdout_score, f"step-{n}") for n, s in steps if s.holdout_score is not None]
    tests = [(test.step, _score(test, metric), f"test-{test.step}") for test in trace.tests]
    series = [
        Series("batch", "line", batch),
        Series("test", "points", tests),
        Series("holdout", "stairs", holdout),
    ]
    drawn = [each for each in series if each.points]
    return Chart(f"{metric.title} by step", "Step", drawn, metric.heavy_tailed, metric.is_percent)
