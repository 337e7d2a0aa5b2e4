from pathlib import Path

import vmlbench
from vmlbench.reporting.terminal import open_console, print_tables


def command(
    *,
    results: Path = Path("results"),
    out: Path = Path("reports"),
    model: tuple[str, ...] = (),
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
    suite
        Compare only on this suite.
    task
        Compare only on this task.
    """
    tables = vmlbench.compare(results, out, model=model, suite=suite, task=task)
    print_tables(tables, open_console())
    page = out / "compare" / "index.html"
    open_console(stderr=True).print(f"\nFor quality against cost, open {page}.", soft_wrap=True)
