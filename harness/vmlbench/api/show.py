"""`vmlbench show`."""

from pathlib import Path

from vmlbench.registry import Registry
from vmlbench.reporting.facts import facts, story
from vmlbench.reporting.text import printable
from vmlbench.store.journal import Journal
from vmlbench.store.runs import find_run


def show(run: str, results: str | Path = "results") -> str:
    """Return the story of a run. `run` is its folder, its id or a part of its id."""
    stored = find_run(Path(results), run)
    lines = [stored.id, *(f"  {name}: {fact}" for name, fact in facts(stored).items()), ""]
    if stored.complete:
        lines += story(stored, Registry.installed().methods)
    elif stored.result.status == "incomplete":
        entries = sum(1 for _ in Journal(stored.folder))
        lines.append(f"Its journal has {entries} entries. Run the same command again to go on.")
    return printable("\n".join(lines).strip())
