from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import vmlbench
from vmlbench.errors import UsageError
from vmlbench.reporting.terminal import open_console, print_tables


@dataclass(kw_only=True)
class RunnerOptions:
    results: Path = Path("results")
    "The folder in which runs are kept."
    models_file: Annotated[Path | None, Parameter(name="--models")] = None
    "A TOML file of settings for each model."
    prompts: Path | None = None
    "A folder of your own prompt templates."
    concurrency: int | None = None
    "The most calls at a time to one service."
    max_cost: float | None = None
    "The most US dollars that these runs may cost in all, earlier commands included."
    max_calls: int | None = None
    "The most calls that these runs may make in all, earlier commands included."
    ray: str | None = None
    "Spread embedded models and HPO trials over the Ray cluster at this address, or `local`."
    dry_run: bool = False
    "Print the runs, calls, tokens and dollars that are still needed, and stop."


@Parameter(name="*")
@dataclass(kw_only=True)
class Options(RunnerOptions):
    model: list[str] = field(default_factory=list)
    """A model, as BACKEND:NAME or BACKEND:NAME@URL. Repeat it to compare several. The default is
    hf:HuggingFaceTB/SmolLM3-3B, and for `quickstart` the smaller SmolLM2-1.7B-Instruct."""
    optimizer: str | None = None
    "Another model for the optimizer's role."
    target: str | None = None
    "The column to predict, when a table or a `datasets` name stands in place of the suites."
    test: str | None = None
    "With --target: a table of the test rows. By default they are drawn from the first table."
    metric: str | None = None
    "With --target: mse, mae, r2, accuracy, balanced_accuracy or macro_f1."
    prior: str | None = None
    "What you know about the task, in words. The same as --set prior=TEXT."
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
    rescore: bool = False
    "Read the stored replies with today's parser, and go on from where it reads one otherwise."
    data_dir: Path | None = None
    "A folder with local copies of the data sets."


def command(*suites: str, options: Options | None = None) -> int:
    """Run suites, or resume them, and print their tables.

    Parameters
    ----------
    suites
        Names from `vmlbench list`, `all`, or TOML files. With --target, a table.
    """
    options = options or Options()
    arguments: dict[str, Any] = {**vars(options), "settings": pairs(options.settings)}
    summary = vmlbench.run(*suites, **arguments)
    print_tables(summary.tables, open_console())
    return 0 if summary.complete else 1


def pairs(assignments: list[str]) -> dict[str, str]:
    for assignment in assignments:
        if "=" not in assignment:
            raise UsageError(f"--set takes KEY=VALUE, such as epochs=1, not {assignment!r}.")
    pairs = (assignment.partition("=") for assignment in assignments)
    return {key.strip(): value.strip() for key, _, value in pairs}
