from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import vmlbench
from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.errors import UsageError
from vmlbench.reporting.terminal import open_console, print_tables


@Parameter(name="*")
@dataclass(kw_only=True)
class Options:
    model: list[str] = field(default_factory=lambda: [DEFAULT_MODEL])
    "A model, as BACKEND:NAME or BACKEND:NAME@URL. Repeat it to compare several."
    optimizer: str | None = None
    "Another model for the optimizer's role."
    task: list[str] = field(default_factory=list)
    "Run only this task."
    method: list[str] = field(default_factory=list)
    "Run only this method."
    seeds: int | None = None
    "The number of seeds, in place of the suite's."
    settings: Annotated[list[str], Parameter(name="--set")] = field(default_factory=list)
    "KEY=VALUE, for any setting of a method."
    curves: bool = False
    "Also test after every step."
    results: Path = Path("results")
    "The folder in which runs are kept."
    models_file: Annotated[Path | None, Parameter(name="--models")] = None
    "A TOML file of settings for each model."
    prompts: Path | None = None
    "A folder of your own prompt templates."
    data_dir: Path | None = None
    "A folder with local copies of the data sets."
    concurrency: int | None = None
    "The most calls at a time to one service."


def command(*suites: str, options: Options | None = None) -> int:
    """Run suites, or resume them, and print their tables.

    Parameters
    ----------
    suites
        Names from `vmlbench list`, or `all`.
    """
    options = options or Options()
    arguments: dict[str, Any] = {**vars(options), "settings": _pairs(options.settings)}
    summary = vmlbench.run(*suites, **arguments)
    print_tables(summary.tables, open_console())
    return 0 if summary.complete else 1


def _pairs(assignments: list[str]) -> dict[str, str]:
    for assignment in assignments:
        if "=" not in assignment:
            raise UsageError(f"--set takes KEY=VALUE, such as epochs=1, not {assignment!r}.")
    pairs = (assignment.partition("=") for assignment in assignments)
    return {key.strip(): value.strip() for key, _, value in pairs}
