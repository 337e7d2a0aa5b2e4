"""`vmlbench show`."""

from collections.abc import Iterator
from pathlib import Path

from vmlbench.registry import Registry
from vmlbench.reporting.text import printable
from vmlbench.store.journal import Journal
from vmlbench.store.runs import StoredRun, find_run


def show(run: str, results: str | Path = "results") -> str:
    """Return the story of a run. `run` is its folder, its id or a part of its id."""
    stored = find_run(Path(results), run)
    return printable("\n".join([*_summary(stored), "", *_story(stored)]).strip())


def _summary(run: StoredRun) -> Iterator[str]:
    yield run.id
    facts = {"model": run.model, "variant": run.variant, "status": run.result.status}
    facts["reason"] = run.result.reason
    for name, value in run.result.metrics.items():
        facts[name] = "overflow" if value is None else f"{value:.6g}"
    for role, spent in run.result.spending.items():
        facts[role] = f"{spent.calls} calls, {spent.usage.input + spent.usage.output:,} tokens"
        facts[f"{role}'s failed replies"] = ", ".join(f"{n} {k}" for k, n in spent.failures.items())
        facts[f"{role}'s settings left out"] = ", ".join(spent.left_out)
    yield from (f"  {name}: {fact}" for name, fact in facts.items() if fact)


def _story(run: StoredRun) -> Iterator[str]:
    if not run.complete:
        entries = sum(1 for _ in Journal(run.folder))
        yield f"Its journal has {entries} entries. Run the same command again to go on."
    elif kind := Registry.installed().methods.get(run.manifest.method):
        yield from kind.with_settings(run.manifest.settings).narrate(run.details())
