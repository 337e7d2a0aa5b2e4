"""Five models on five of scikit-learn's own data sets."""

from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from vmlbench.hpo.problem import BEST_ERROR, Problem
from vmlbench.hpo.space import uniform_draws
from vmlbench.task import Task
from vmlbench_suites.bayesmark import published
from vmlbench_suites.bayesmark.models import MODELS

if TYPE_CHECKING:
    from vmlbench.hpo.fits import SharedFitter
    from vmlbench.hpo.folds import Rows

TRIALS = 30
BUDGETS = (10, TRIALS)  # Those that the tables report.
STARTS = 5
LOADERS = {
    "breast": "load_breast_cancer",
    "diabetes": "load_diabetes",
    "digits": "load_digits",
    "iris": "load_iris",
    "wine": "load_wine",
}


def task_name(data: str, model: str) -> str:
    return f"bayesmark-{data}-{model}"


@cache
def _shared() -> tuple[dict[str, "Rows"], "SharedFitter"]:
    """All tasks share their trial processes, which take longer to start than a search takes."""
    from sklearn import datasets

    from vmlbench.hpo.cross_validation import shared_fitter
    from vmlbench.hpo.folds import Rows

    tables = {
        name: Rows.of(*getattr(datasets, load)(return_X_y=True)) for name, load in LOADERS.items()
    }
    return tables, shared_fitter(*tables.values())


def _load(data: str, name: str, seed: int, data_dir: Path | None) -> Problem:
    from vmlbench.hpo.cross_validation import CrossValidated

    tables, fitter = _shared()
    rows, model, logged = tables[data], MODELS[name], published.starts(name)
    starts = (
        logged[seed] if seed < len(logged) else [*islice(uniform_draws(model.space, seed), STARTS)]
    )
    estimator = model.classifier if rows.has_classes else model.regressor
    return CrossValidated(
        estimator, model.space, rows, starts=starts, tested_after=BUDGETS, fitter=fitter
    )


TASKS = {
    task.name: task
    for model in MODELS
    for data in LOADERS
    for task in [
        Task(task_name(data, model), BEST_ERROR, partial(_load, data, model), {"trials": TRIALS})
    ]
}
