from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from vmlbench.reporting.terminal import open_console, print_tables
from vmlbench.reporting.text import counted, printable

NAMED_FILES = 10


def command(
    *,
    results: Path = Path("results"),
    out: Path = Path("reports"),
    suite: tuple[str, ...] = (),
    model: tuple[str, ...] = (),
    models_file: Annotated[Path | None, Parameter(name="--models")] = None,
    seeds: int | None = None,
    tables_only: bool = False,
    check: bool = False,
) -> int:
    """Draw the tables, figures, scorecard and site from stored results.

    Parameters
    ----------
    results
        The folder in which runs are kept.
    out
        The folder to write to.
    suite
        Report only this suite, and print its tables.
    model
        Report only this model.
    models_file
        A TOML file with display names and prices for the models.
    seeds
        The number of seeds in a cell, in place of the suite's.
    tables_only
        Leave the figures and the site as they are.
    check
        Write nothing, and fail if the folder is not what this command would write.
    """
    from vmlbench.api.report import Report

    report = Report(
        results,
        out,
        suite=suite,
        model=model,
        models_file=models_file,
        seeds=seeds,
        tables_only=tables_only,
    )
    if check:
        stale = report.stale()
        for path in stale[:NAMED_FILES]:
            print(printable(f"stale: {out / path}"))
        mend = f"{counted(len(stale), 'file')} out of date. Run the command without --check."
        print(f"{out} has {mend}" if stale else f"{out} is up to date.")
        return 1 if stale else 0
    with suppress(SystemExit):  # Rich's answer to a closed pipe, as in `| head`.
        print_tables(report.tables if suite else [report.summary], open_console())
    messages = open_console(stderr=True)
    with messages.status(f"Writing {out}"):
        report.write()
    done = f"The tables are in {out}." if tables_only else f"Open {out / 'index.html'}."
    messages.print(f"\n{done}", soft_wrap=True)
    return 0
