"""The data that the site's viewer shows: a list of all runs, and a script for each."""

import gzip
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from msgspec import structs

from vmlbench.analysis.scores import Scores
from vmlbench.chat import Record
from vmlbench.errors import StoreError
from vmlbench.methods.trace import FEEDBACK_TITLES, Point, Trace
from vmlbench.reporting.cells import precise
from vmlbench.reporting.facts import Methods, facts, story
from vmlbench.reporting.flags import Flags
from vmlbench.reporting.folder import Output
from vmlbench.store.journal import Entry, Journal
from vmlbench.store.records import models_label
from vmlbench.store.runs import StoredRun
from vmlbench.support.hashing import digest
from vmlbench.task import Metric


class Call(Record, frozen=True):
    place: str
    text: str
    role: str = ""  # Empty for a computed value.
    thinking: str = ""
    failure: str = ""


class Part(Record, frozen=True):
    """A step, a test or another stretch of a run."""

    title: str
    summary: str = ""
    score: float | None = None  # Of a step, for the training curve.
    description: str | None = None  # Shown as a diff from the last one.
    texts: Sequence[tuple[str, str]] = ()
    examples: Sequence[tuple[str, str, str]] = ()  # Input, prediction and target.
    calls: Sequence[Call] = ()


def run_files(
    runs: Iterable[StoredRun],
    metrics: Mapping[str, Metric],
    methods: Methods,
    flags: Sequence[Flags],
) -> Iterator[Output]:
    """`metrics` has each task's. One run at a time is held in memory."""
    listing: list[list[Any]] = []
    for run in runs:
        try:
            entries = list(Journal(run.folder))
        except StoreError as error:
            run, entries = replace(run, result=structs.replace(run.result, reason=str(error))), []
        manifest, trace, metric = run.manifest, _trace(run), metrics.get(run.manifest.task)
        raised = {
            name: each.meanings[name]
            for each in flags
            if trace and metric
            for name in each.find(trace, metric)
        }
        score: str = run.result.status if not run.complete else ""
        if metric and run.complete:
            score = f"{metric.title}: {precise(Scores(metric).value(run), metric)}"
        page = {
            "id": run.id,
            "facts": list(facts(run).items()),
            "flags": list(raised.items()),
            "log": bool(metric and metric.heavy_tailed),
            "parts": list(_parts(run, trace, entries, methods)),
        }
        file = f"site/runs/{digest(run.id)}.js"
        yield Output(file, digest(page), partial(_packed, page))
        names = manifest.task, manifest.method, run.variant, _models(run), manifest.seed
        listing.append([run.id, file, *names, score, ", ".join(raised)])
    listing.sort(key=lambda row: row[2:7])
    rows = b",\n".join(map(msgspec.json.encode, listing)).decode()
    yield Output.text("site/list.js", f"const RUNS = [\n{rows}\n];\n")


def _models(run: StoredRun) -> str:
    return models_label({role: model.title for role, model in run.manifest.models.items()})


def _packed(page: object) -> bytes:
    """Replies repeat themselves, so compression keeps a committed report small."""
    return b'receive("%s");\n' % b64encode(gzip.compress(msgspec.json.encode(page), 6, mtime=0))


def _trace(run: StoredRun) -> Trace | None:
    try:
        return Trace.read(run.details()) if run.complete else None
    except msgspec.ValidationError:  # The method keeps details of another kind.
        return None


def _parts(
    run: StoredRun, trace: Trace | None, entries: list[Entry], methods: Methods
) -> Iterator[Part]:
    calls: defaultdict[tuple[str, str], list[Call]] = defaultdict(list)
    for entry in sorted(entries, key=_natural_order):
        phase, step, *_ = *entry.place.split("/"), ""
        calls[phase if phase in ("test", "grid") else "step", step].append(_call(entry))
    if trace:
        yield from _learning(run, trace, calls)
    elif run.complete:
        yield Part("Course", texts=[("", "\n".join(story(run, methods)))])
    if rest := [call for group in calls.values() for call in group]:
        yield Part("Other calls" if trace else "Journal", calls=rest)


def _learning(
    run: StoredRun, trace: Trace, calls: dict[tuple[str, str], list[Call]]
) -> Iterator[Part]:
    """Take each part's calls out of `calls`."""
    given = (
        (name.capitalize(), run.manifest.settings.get(name)) for name in ("definition", "prior")
    )
    yield Part("Given", texts=[(name, text) for name, text in given if text])
    for position, step in enumerate(trace.steps, 1):
        scores = _scores(batch=step.score, holdout=step.holdout_score)
        texts = [*zip(FEEDBACK_TITLES, step.feedback, strict=False), ("Reasoning", step.reasoning)]
        yield Part(
            f"Step {position}",
            "; ".join(filter(None, [scores, step.kept and f"the description stays: {step.kept}"])),
            step.score,
            step.description,
            [(title, text) for title, text in texts if text],
            _examples([trace.train[index] for index in step.batch], step.predictions),
            calls.pop(("step", str(position)), []),
        )
    if trace.candidates:
        texts = [(_scores(score=c.score) or "no score", c.description) for c in trace.candidates]
        yield Part("Candidates", texts=texts)
    for test in trace.tests:
        yield Part(
            f"Test after step {test.step}" if trace.steps else "Test",
            _scores(score=test.score),
            examples=_examples(trace.test, test.predictions),
            calls=calls.pop(("test", str(test.step)), []),
        )


def _scores(**scores: float | None) -> str:
    return ", ".join(f"{name} {score:.4g}" for name, score in scores.items() if score is not None)


def _examples(points: Sequence[Point], predictions: Sequence[Any]) -> list[tuple[str, str, str]]:
    return [
        (point.input, "no answer" if answer is None else str(answer), str(point.y))
        for point, answer in zip(points, predictions, strict=True)
    ]


def _call(entry: Entry) -> Call:
    if not (reply := entry.reply):
        return Call(entry.place, msgspec.json.encode(entry.value).decode())
    lines = [reply.text, *(f"{tool.name}({tool.arguments})" for tool in reply.tool_calls)]
    lines += [
        reply.refusal,
        "" if reply.logprob is None else f"log-probability {reply.logprob:.4g}",
    ]
    return Call(
        entry.place, "\n".join(filter(None, lines)), entry.role, reply.reasoning, entry.failure
    )


def _natural_order(entry: Entry) -> list[str]:
    """A journal is in the order of arrival. Here a step's predictions come first, 2 before 10."""
    phase, *rest = entry.place.split("/")
    return ["" if phase == "train" else phase, *(part.zfill(8) for part in rest)]
