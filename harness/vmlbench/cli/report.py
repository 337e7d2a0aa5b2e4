from pathlib import Path

import vmlbench
from vmlbench.reporting.terminal import open_console, print_tables


def command(
    *,
    results: Path = Path("results"),
    out: Path = Path("reports"),
    suite: tuple[str, ...] = (),
    model: tuple[str, ...] = (),
    seeds: int | None = None,
) -> None:
    """Draw the tables from stored results.

    Parameters
    ----------
    results
        The folder in which runs are kept.
    out
        The folder to write to.
    suite
        Report only this suite.
    model
        Report only this model.
    seeds
        The number of seeds in a cell, in place of the suite's.
    """
    tables = vmlbench.report(results, out, suite=suite, model=model, seeds=seeds)
    print_tables(tables, open_console())
