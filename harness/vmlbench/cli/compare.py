from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import vmlbench
from vmlbench.reporting.terminal import open_console, print_tables


def command(
    *,
    results: Path = Path("results"),
    out: Path = Path("reports"),
    model: tuple[str, ...] = (),
    models_file: Annotated[Path | None, Parameter(name="--models")] = None,
    suite: tuple[str, ...] = (),
    task: tuple[str, ...] = (),
) -> None:
    """Compare models on quality, cost and time.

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
    suite
        Compare only on this suite.
    task
        Compare only on this task.
    """
    tables = vmlbench.compare(
        results, out, model=model, models_file=models_file, suite=suite, task=task
    )
    print_tables(tables, open_console())
    page = out / "compare" / "index.html"
    open_console(stderr=True).print(f"\nFor quality against cost, open {page}.", soft_wrap=True)
