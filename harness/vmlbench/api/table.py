"""`vmlbench table`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from vmlbench.analysis.board import Board
from vmlbench.api.picking import Picker
from vmlbench.api.selecting import open_results
from vmlbench.errors import UsageError, unknown
from vmlbench.own.stored import registry_for
from vmlbench.own.unregistered import unregistered_arms
from vmlbench.reporting.commands import commands
from vmlbench.reporting.grid import Axis, Score, grid_table
from vmlbench.reporting.layout import Entry, Layout
from vmlbench.reporting.table import Table
from vmlbench.suite import Suite
from vmlbench.support.names import listed


def table(
    name: str | None = None,
    *,
    results: str | Path = "results",
    model: str | Sequence[str] = (),
    method: str | Sequence[str] = (),
    task: str | Sequence[str] = (),
    add: str | Sequence[str] = (),
    rows: Axis | None = None,
    columns: Axis | None = None,
    score: Score | None = None,
    seeds: int | None = None,
    models_file: str | Path | None = None,
    suite: Suite | Sequence[Suite] = (),
) -> Table:
    """Return one table: a suite's by its `name`, or else one of all that was run.

    The arguments are the options of `vmlbench table`. `suite` makes known the tasks and methods
    of suites that are not installed.
    """
    _check(rows, columns, score, seeds)
    registry = registry_for(Path(results))
    installed = list(registry.suites.values())
    suites = [*([suite] if isinstance(suite, Suite) else suite), *installed]
    layouts = {t.name: (t, each) for each in suites for t in each.tables if isinstance(t, Layout)}
    if name is not None and name not in layouts:
        raise unknown("table", name, layouts)
    layout, home = layouts[name] if name else (None, None)
    runs, paths = open_results(results, model, models_file)
    known = [arm for each in suites for arm in each.arms]
    picker = Picker(runs, [*known, *unregistered_arms(runs, known, registry)])
    entries = picker.pick(
        layout.entries if layout else (), listed(method), listed(task), listed(add)
    )
    board = Board(runs, picker.rivals(entries), seeds, paths)
    if not board.entrants([entry.arm for entry in entries]):
        remedy = f"Run: vmlbench run {home.name}" if home else "`vmlbench runs` lists its runs."
        raise UsageError(f"{results} holds no complete run for that table. {remedy}")
    if layout and not (rows or columns or score):
        drawn = layout.draw(board, entries)
    else:
        across = columns or ("model" if rows == "task" else "task")
        drawn = grid_table(board, entries, rows, across, score or "mean")
    homes = sorted(installed, key=lambda each: each is not home)
    return replace(drawn, name=name or "scores", commands=_commands(drawn, entries, homes))


def _check(rows: Axis | None, columns: Axis | None, score: Score | None, seeds: int | None) -> None:
    for kind, value, valid in (
        ("axis", rows, Axis),
        ("axis", columns, Axis),
        ("score", score, Score),
    ):
        if value is not None and value not in get_args(valid):
            raise unknown(kind, str(value), get_args(valid))
    if rows and rows == columns:
        raise UsageError(f"The {rows}s can't be both the rows and the columns. Name another axis.")
    if seeds is not None and seeds < 1:
        raise UsageError(f"--seeds must be at least 1, not {seeds}.")


def _commands(table: Table, entries: Sequence[Entry], suites: Sequence[Suite]) -> list[str]:
    """Each gap is filled by the first suite that runs its arm, if any does."""
    keys = {entry.arm.key for entry in entries}
    homes = {
        (arm.task.name, arm.method.name): suite.name
        for suite in reversed(suites)
        for arm in suite.arms
        if arm.key in keys
    }
    gaps = defaultdict(list)
    for gap in table.gaps:
        if home := homes.get((gap.task, gap.method)):
            gaps[home].append(gap)
    return [command for home, own in gaps.items() for command in commands(home, own)]
