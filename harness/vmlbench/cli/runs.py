from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from vmlbench.api.choosing import Catalogue, Choice
from vmlbench.reporting.terminal import open_console, print_tables


def command(
    *runs: str,
    results: Path = Path("results"),
    choice: Annotated[Choice | None, Parameter(name="*")] = None,
) -> None:
    """List the stored runs, with their status and score. Each filter may be repeated.

    Parameters
    ----------
    runs
        Only the runs whose id holds this text.
    results
        The folder in which runs are kept.
    """
    catalogue = Catalogue(results)
    print_tables([catalogue.table(catalogue.choose(runs, choice or Choice()))], open_console())
