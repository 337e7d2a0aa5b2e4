"""The data that the site's viewer shows: a list of all runs, and a script for each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import structs

from vmlbench.analysis.labels import ModelLabels
from vmlbench.analysis.scores import Scores
from vmlbench.errors import StoreError
from vmlbench.hpo.tuning import read_trials
from vmlbench.methods.trace import Trace
from vmlbench.reporting.cells import precise, why_failed
from vmlbench.reporting.facts import Methods, facts, story
from vmlbench.reporting.flags import Flags
from vmlbench.reporting.folder import Output
from vmlbench.reporting.site.course import Calls, Course, Part
from vmlbench.reporting.site.learning import learning_course
from vmlbench.reporting.site.packing import packed
from vmlbench.reporting.site.search import search_course
from vmlbench.store.journal import Journal
from vmlbench.store.records import models_label
from vmlbench.store.runs import StoredRun
from vmlbench.support.hashing import digest
from vmlbench.task import Metric

# Stands in for the metric of a task that is no longer installed.
UNKNOWN = Metric("", "score", is_loss=True, max_unanswered=1)


def run_files(
    runs: Iterable[StoredRun],
    labels: ModelLabels,
    metrics: Mapping[str, Metric],
    methods: Methods,
    flags: Sequence[Flags],
) -> Iterator[Output]:
    """`metrics` has each task's. One run at a time is held in memory."""
    listing = []
    for run in runs:
        try:
            calls = Calls(Journal(run.folder))
        except StoreError as error:
            run = replace(run, result=structs.replace(run.result, reason=str(error)))
            calls = Calls([])
        metric = metrics.get(run.manifest.task)
        details = run.details() if run.complete else None
        trace = _trace(details)
        raised = {
            name: each.meanings[name]
            for each in flags
            if trace and metric
            for name in each.find(trace, metric)
        }
        if trace:
            course = learning_course(trace, run.manifest.settings, metric or UNKNOWN, calls)
        else:
            course = _other_course(run, details, metric or UNKNOWN, methods, calls)
        page = {
            "facts": list(facts(run, metric).items()),
            "flags": list(raised.items()),
            **structs.asdict(course),
            "parts": [*course.parts, *_left_over(calls, is_all=not course.parts)],
        }
        file = f"site/runs/{digest(run.id)}.js"
        yield packed(file, page)
        listing.append(
            _listed(run, metric, models_label(labels.of(run)))
            | {"flags": ", ".join(raised), "file": file}
        )
    listing.sort(key=lambda row: [row[k] for k in ("task", "method", "variant", "model", "seed")])
    rows = b",\n".join(msgspec.json.encode(list(row.values())) for row in listing).decode()
    fields = msgspec.json.encode([*listing[0]] if listing else []).decode()
    yield Output.text("site/list.js", f"const FIELDS = {fields};\nconst ROWS = [\n{rows}\n];\n")


def _listed(run: StoredRun, metric: Metric | None, model: str) -> dict[str, Any]:
    manifest = run.manifest
    row = {"id": run.id, "task": manifest.task, "method": manifest.method, "variant": run.variant}
    names: dict[str, Any] = row | {"model": model, "seed": manifest.seed}
    if not (metric and run.complete):
        score: dict[str, Any] = {
            "quantity": "",
            "text": "",
            "value": None,
            "failure": run.result.reason,
        }
        return names | score | {"status": run.result.status}
    value, failure = Scores(metric).value(run), why_failed(Scores(metric), run)
    score = {"quantity": metric.title, "text": precise(value, metric), "value": value}
    return names | score | {"failure": failure, "status": "failed" if failure else "complete"}


def _trace(details: Any) -> Trace | None:
    try:
        return Trace.read(details)
    except msgspec.ValidationError:  # The method keeps details of another kind, or none.
        return None


def _other_course(
    run: StoredRun, details: Any, metric: Metric, methods: Methods, calls: Calls
) -> Course:
    try:
        trials = read_trials(details)
    except (LookupError, TypeError, msgspec.ValidationError):  # It is no search.
        text = "\n".join(story(run, methods)) if run.complete else ""
        return Course([Part("course", "Course", texts=[("", text)], is_open=True)] if text else [])
    return search_course(trials, metric, calls)


def _left_over(calls: Calls, *, is_all: bool) -> Iterator[Part]:
    if rest := calls.rest():
        title = "Replies and results" if is_all else "Other replies and results"
        yield Part("calls", title, f"{len(rest):,}", replies=rest, is_open=is_all)
