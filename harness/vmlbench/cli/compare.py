from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import vmlbench
from vmlbench.reporting.terminal import open_console, print_tables


def command(
    *,
    results: Path = Path("results"),
    out: Path = Path("reports"),
    model: tuple[str, ...] = (),
    models_file: Annotated[Path | None, Parameter(name="--models")] = None,
    method: tuple[str, ...] = (),
    by: Literal["model", "method"] | None = None,
    suite: tuple[str, ...] = (),
    task: tuple[str, ...] = (),
) -> None:
    """Compare models or methods on quality, cost and time.

    Parameters
    ----------
    results
        The folder in which runs are kept.
    out
        The tables and plots go to the folder compare in this one.
    model
        Compare only this model. Repeat it for each.
    models_file
        A TOML file with display names and prices for the models.
    method
        Compare only this method. Repeat it for each.
    by
        What to set side by side. By default models, or methods if several are named or no task
        has two models.
    suite
        Compare only on this suite.
    task
        Compare only on this task.
    """
    tables = vmlbench.compare(
        results,
        out,
        model=model,
        method=method,
        by=by,
        models_file=models_file,
        suite=suite,
        task=task,
    )
    print_tables(tables, open_console())
    page = out / "compare" / "index.html"
    open_console(stderr=True).print(f"\nFor quality against cost, open {page}.", soft_wrap=True)
