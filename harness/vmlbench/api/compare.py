"""`vmlbench compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from vmlbench.analysis.board import Board
from vmlbench.analysis.comparison import Comparison, Subject
from vmlbench.analysis.contests import of_methods, of_models
from vmlbench.api.selecting import open_results
from vmlbench.errors import UsageError, unknown
from vmlbench.own.stored import registry_for
from vmlbench.own.unregistered import unregistered_arms, with_guests
from vmlbench.reporting.answers import TITLE as ANSWERS
from vmlbench.reporting.comparison import FOLDER, comparison_page
from vmlbench.reporting.displays import Tables
from vmlbench.reporting.folder import Folder
from vmlbench.reporting.site.html import page_files
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm, Suite
from vmlbench.support.names import listed


def compare(
    results: str | Path = "results",
    out: str | Path | None = None,
    *,
    model: str | Sequence[str] = (),
    method: str | Sequence[str] = (),
    by: Subject | None = None,
    suite: str | Suite | Sequence[str | Suite] = (),
    task: str | Sequence[str] = (),
    models_file: str | Path | None = None,
) -> Tables:
    """Return the tables that set models, or methods, side by side.

    `by` is "model" or "method". By default it is "method" if several methods are named or no task
    has two models. With `out`, also write the tables and their plots to the folder `compare` in it.
    """
    if by not in (None, *get_args(Subject)):
        raise UsageError(f"by must be 'model' or 'method', not {by!r}.")
    registry = registry_for(Path(results))
    models, methods = listed(model), listed(method)
    suites = registry.find_suites([suite] if isinstance(suite, str | Suite) else suite)
    runs, paths = open_results(results, models, models_file)
    suites = [with_guests(each, runs, registry) for each in suites]
    known = [arm for each in (*suites, *registry.suites.values()) for arm in each.arms]
    known += list(unregistered_arms(runs, known, registry))
    arms = _chosen([arm for each in suites for arm in each.arms] or known, listed(task), methods)
    board = Board(runs, known, paths=paths)
    by_model = Comparison("model", of_models(board, arms, models))
    by_method = Comparison("method", of_methods(board, arms, methods))
    prefers_methods = by_method.has_rivals and (len(methods) > 1 or not by_model.has_rivals)
    comparison = by_method if by == "method" or (not by and prefers_methods) else by_model
    left_out = _left_out(runs, known)
    if not comparison.contests:
        remedy = left_out or "Run a suite with --model A --model B."
        raise UsageError(f"{results} holds no complete run of a model on those tasks. {remedy}")
    also = None if by or prefers_methods else by_method
    page = comparison_page(comparison, also, left_out)
    if out is not None:
        html = page_files(page, linked=Path(out, "runs.html").exists())
        folder = Folder(Path(out), lambda path: path.startswith(f"{FOLDER}/"))
        folder.write([*page.table_files(), *page.figure_files(), *html])
    # A page is read from its top, and a terminal from its end.
    return Tables.beside([page], sorted(page.tables, key=lambda table: table.title == ANSWERS))


def _chosen(arms: Sequence[Arm], tasks: Sequence[str], methods: Sequence[str]) -> list[Arm]:
    for kind, names, valid in (
        ("task", tasks, {arm.task.name for arm in arms}),
        ("method", methods, {arm.method.name for arm in arms}),
    ):
        for name in sorted(set(names) - valid):
            raise unknown(kind, name, sorted(valid))
    on_tasks = (arm for arm in arms if not tasks or arm.task.name in tasks)
    return [arm for arm in on_tasks if not methods or arm.method.name in methods]


def _left_out(runs: Sequence[StoredRun], arms: Sequence[Arm]) -> str:
    tasks = {run.manifest.task for run in runs if run.complete} - {arm.task.name for arm in arms}
    remedy = "Pass its Suite, as in vmlbench.compare(suite=SUITE), or install its plugin."
    names = ", ".join(sorted(tasks))
    return names and f"A task with a metric that is not known here is left out: {names}. {remedy}"
