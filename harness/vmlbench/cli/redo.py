from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import vmlbench
from vmlbench.api.choosing import Catalogue, Choice
from vmlbench.errors import UsageError
from vmlbench.reporting.terminal import open_console, print_commands
from vmlbench.reporting.text import counted, printable
from vmlbench.store.runs import SUPERSEDED, find_run


def command(
    *runs: str,
    results: Path = Path("results"),
    choice: Annotated[Choice | None, Parameter(name="*")] = None,
) -> None:
    """Set runs aside, so that `vmlbench run` makes them afresh, and print that command.

    Nothing is deleted or paid for. `vmlbench runs` with the same filters lists the runs first.

    Parameters
    ----------
    runs
        A run's folder, its id, or a part of its id that fits no other.
    results
        The folder in which runs are kept.
    """
    if not runs and not choice:
        raise UsageError("Name the runs to redo, by id or with a filter such as --status failed.")
    ids = [find_run(results, name).id for name in runs]
    if not (chosen := Catalogue(results).choose(ids, choice or Choice())):
        raise UsageError("No run passes these filters. To list the runs: vmlbench runs")
    commands = vmlbench.redo(chosen, results)
    heading = f"Moved {counted(len(chosen), 'run')} to {SUPERSEDED}/, with every reply:"
    print(printable("\n  ".join([heading, *(run.id for run in chosen)])))
    print_commands(commands, open_console(), "To make them afresh:")
