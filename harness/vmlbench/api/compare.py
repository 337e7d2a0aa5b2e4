"""`vmlbench compare`."""

from collections.abc import Sequence
from pathlib import Path

from vmlbench.analysis.comparison import Comparison
from vmlbench.api.selecting import open_results
from vmlbench.errors import UsageError, unknown
from vmlbench.own.stored import registry_for
from vmlbench.reporting.comparison import FOLDER, comparison_page
from vmlbench.reporting.displays import Tables
from vmlbench.reporting.folder import Folder
from vmlbench.reporting.outline import Outline
from vmlbench.reporting.site.html import page_html
from vmlbench.support.names import listed


def compare(
    results: str | Path = "results",
    out: str | Path | None = None,
    *,
    model: str | Sequence[str] = (),
    suite: str | Sequence[str] = (),
    task: str | Sequence[str] = (),
    models_file: str | Path | None = None,
) -> Tables:
    """Return the tables that set models side by side.

    With `out`, also write them and their plots to the folder `compare` in it.
    """
    registry = registry_for(Path(results))
    models, tasks = listed(model), listed(task)
    arms = [arm for each in registry.find_suites(listed(suite) or ["all"]) for arm in each.arms]
    known = sorted({arm.task.name for arm in arms})
    for name in tasks:
        if name not in known:
            raise unknown("task", name, known)
    runs, paths = open_results(results, models, models_file)
    outline = Outline(runs, list(registry.suites.values()), paths=paths)
    chosen = [arm for arm in arms if not tasks or arm.task.name in tasks]
    comparison = Comparison(outline.board, chosen, models)
    if not comparison.contests:
        raise UsageError(
            f"{results} holds no complete run of a model on those tasks. "
            "Run a suite with --model A --model B."
        )
    page = comparison_page(comparison)
    if out is not None:
        html = page_html(page, linked=Path(out, "runs.html").exists())
        folder = Folder(Path(out), lambda path: path.startswith(f"{FOLDER}/"))
        folder.write([*page.table_files(), *page.figure_files(), html])
    return Tables.beside([page], page.tables)
