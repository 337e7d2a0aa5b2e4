from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import vmlbench
from vmlbench.cli.run import RunnerOptions, pairs
from vmlbench.reporting.terminal import open_console, print_tables


@Parameter(name="*")
@dataclass(kw_only=True)
class Options(RunnerOptions):
    target: str
    "The column to predict."
    space: Path
    "A TOML file with the parameters to search, under the heading `[space]`."
    estimator: str | None = None
    "A class of scikit-learn or XGBoost, such as SVC, in place of the file's."
    model: list[str] = field(default_factory=list)
    "A model for the tuners that use an LLM, as BACKEND:NAME. With none, they are left out."
    test: str | None = None
    "A table of the held-out rows. By default they are a fifth of the first table."
    metric: str | None = None
    "mse, mae, r2, accuracy, balanced_accuracy or macro_f1."
    method: list[str] = field(default_factory=list)
    "Run only this tuner: defaults, random, tpe, gp, flaml-tune, tuner, llm or llm-tuner."
    trials: int | None = None
    "The trials of each search. The default is 30."
    seeds: int = 3
    "The searches of each tuner."
    settings: Annotated[list[str], Parameter(name="--set")] = field(default_factory=list)
    "KEY=VALUE, for any setting of a tuner or of the table."


def command(table: str, *, options: Options) -> int:
    """Compare tuners on your own table and estimator, and print the best configuration.

    Parameters
    ----------
    table
        A file, or a `datasets` name.
    """
    arguments: dict[str, Any] = {**vars(options), "settings": pairs(options.settings)}
    summary = vmlbench.tune(table, **arguments)
    print_tables(summary.tables, open_console())
    return 0 if summary.complete and (options.dry_run or summary.best_config is not None) else 1
