"""One run in words, for `show` and the site."""

from collections.abc import Iterable, Iterator, Mapping
from textwrap import indent

from vmlbench.analysis.scores import Scores
from vmlbench.method import Method
from vmlbench.reporting.caveats import failed_updates
from vmlbench.reporting.cells import why_failed
from vmlbench.reporting.text import counted, printable
from vmlbench.store.journal import Journal
from vmlbench.store.runs import StoredRun
from vmlbench.task import Metric

SHOWN = 1000  # Characters from each end of a rejected reply.
Methods = Mapping[str, type[Method]]


def facts(run: StoredRun, metric: Metric | None) -> dict[str, str]:
    """`metric` is the task's. A complete run that it gives no score is said to have failed."""
    found = {"model": run.model, "variant": run.variant, "status": run.result.status}
    found["reason"] = run.result.reason
    for name, value in run.result.metrics.items():
        found[name] = "no finite value" if value is None else f"{value:.6g}"
    found["training"] = ", ".join(failed_updates([run]))
    if metric and run.complete and (why := why_failed(Scores(metric), run)):
        found |= {"status": "failed", "reason": why}
        if run.result.metrics.get(metric.name) is not None:
            found[metric.name] += ", not counted"
    for role, spent in run.result.spending.items():
        cost = f", ${spent.cost:.4f}" if spent.cost else ""
        total = spent.usage.input + spent.usage.output
        tokens = f"{total:,} tokens" if spent.has_counts else "tokens unknown"
        found[role] = f"{counted(spent.calls, 'call')}, {tokens}{cost}"
        if spent.lost.calls:
            share = f", ${spent.lost.cost:.4f} of that cost" if spent.lost.cost else ""
            found[f"{role}'s lost attempts"] = f"{spent.lost.calls:,}{share}"
        found[f"{role}'s failed replies"] = ", ".join(f"{n} {k}" for k, n in spent.failures.items())
        found[f"{role}'s version"] = ", ".join(spent.versions)
        found[f"{role}'s settings left out"] = ", ".join(spent.left_out)
    return {name: fact for name, fact in found.items() if fact}


def story(run: StoredRun, methods: Methods) -> Iterable[str]:
    """The course of a complete run, as its method tells it."""
    if kind := methods.get(run.manifest.method):
        return kind.restore(run.manifest.settings).narrate(run.details())
    return [f"The method {run.manifest.method} is not installed."]


def whole_story(
    run: StoredRun, methods: Methods, metric: Metric | None, *, rejected: bool = False
) -> str:
    """The facts of a run, and then its course or its `rejected` replies."""
    lines = [run.id, *(f"  {name}: {fact}" for name, fact in facts(run, metric).items()), ""]
    if rejected:
        lines += _rejected_replies(run)
    elif run.complete:
        lines += story(run, methods)
    elif run.result.status == "incomplete":
        entries = sum(1 for _ in Journal(run.folder))
        lines.append(f"Its journal has {entries} entries. Run the same command again to go on.")
    return printable("\n".join(lines).strip())


def _rejected_replies(run: StoredRun) -> Iterator[str]:
    entries = run.rejected()
    yield f"Rejected replies: {len(entries):,}"
    for entry in entries:
        text = entry.reply.text.strip() if entry.reply else ""
        if (cut := len(text) - 2 * SHOWN) > 0:
            text = f"{text[:SHOWN]}\n[{cut:,} more characters are in the journal]\n{text[-SHOWN:]}"
        why = ": ".join(filter(None, [entry.failure, entry.explanation]))
        yield f"\n{entry.place} ({entry.role}) {why}"
        yield indent(text or "(no text)", "  ")
