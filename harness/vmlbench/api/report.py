"""`vmlbench report`."""

from collections.abc import Sequence
from pathlib import Path

from vmlbench.errors import unknown
from vmlbench.registry import Registry
from vmlbench.reporting.board import Board
from vmlbench.reporting.markdown import markdown
from vmlbench.reporting.table import Table
from vmlbench.store.files import write_bytes
from vmlbench.store.runs import load_runs


def report(
    results: str | Path = "results",
    out: str | Path = "reports",
    *,
    suite: Sequence[str] = (),
    model: Sequence[str] = (),
    seeds: int | None = None,
) -> list[Table]:
    """Write each suite's tables to `out` as Markdown, and return them."""
    registry = Registry.installed()
    suites = registry.find_suites(suite or ["all"])
    runs = load_runs(Path(results))
    known = {
        name for run in runs for m in run.manifest.models.values() for name in (m.spec, m.label)
    }
    for name in set(model) - known:
        raise unknown("model", name, known)
    arms = [arm for each in registry.suites.values() for arm in each.arms]
    board = Board((run for run in runs if not model or run.uses_any(model)), arms, seeds)
    tables = []
    for each in suites:
        if drawn := [table for draw in each.tables for table in draw(board)]:
            page = "\n".join([f"# {each.name}\n", *map(markdown, drawn)])
            write_bytes(Path(out) / f"{each.name}.md", page.encode())
            tables += drawn
    return tables
