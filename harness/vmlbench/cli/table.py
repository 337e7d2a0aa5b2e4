from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import vmlbench
from vmlbench.reporting.formats.latex import latex
from vmlbench.reporting.formats.markdown import markdown
from vmlbench.reporting.formats.spreadsheet import spreadsheet
from vmlbench.reporting.grid import Axis, Score
from vmlbench.reporting.table import Table
from vmlbench.reporting.terminal import open_console, print_tables


def command(
    name: str | None = None,
    /,
    *,
    results: Path = Path("results"),
    model: tuple[str, ...] = (),
    method: tuple[str, ...] = (),
    task: tuple[str, ...] = (),
    add: tuple[str, ...] = (),
    rows: Axis | None = None,
    columns: Axis | None = None,
    score: Score | None = None,
    seeds: int | None = None,
    models_file: Annotated[Path | None, Parameter(name="--models")] = None,
    format: Literal["text", "latex", "markdown", "csv"] = "text",
) -> None:
    """Print one table, with the models, methods and tasks that you pick.

    Parameters
    ----------
    name
        A suite's table, such as table-1. With none, a table of all that was run.
    results
        The folder in which runs are kept.
    model
        Show only this model. Repeat it for each.
    method
        Show only this method. Repeat it for each.
    task
        Show only this task. Repeat it for each.
    add
        A method or a task to join those of the table.
    rows
        What the rows are grouped by.
    columns
        What gets a column each. By default, tasks.
    score
        What a cell holds. By default, the mean.
    seeds
        The number of seeds in a cell, in place of the suite's.
    models_file
        A TOML file with display names for the models.
    format
        How to print it.
    """
    table = vmlbench.table(
        name,
        results=results,
        model=model,
        method=method,
        task=task,
        add=add,
        rows=rows,
        columns=columns,
        score=score,
        seeds=seeds,
        models_file=models_file,
    )
    if format == "text":
        print_tables([table], open_console())
    else:
        formats: dict[str, Callable[[Table], str]] = {
            "latex": latex,
            "markdown": markdown,
            "csv": spreadsheet,
        }
        print(formats[format](table), end="")
