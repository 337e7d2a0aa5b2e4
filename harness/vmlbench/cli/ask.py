from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import vmlbench
from vmlbench.reporting.text import printable


def command(
    run: str,
    /,
    *questions: str,
    step: int | None = None,
    results: Path = Path("results"),
    model: str | None = None,
    models_file: Annotated[Path | None, Parameter(name="--models")] = None,
    data_dir: Path | None = None,
    max_cost: float | None = None,
    max_calls: int | None = None,
) -> None:
    """Ask the optimizer about a step of a run.

    Parameters
    ----------
    run
        The run's folder, its id or a part of its id.
    questions
        One question, or several that follow each other in one chat.
    step
        The step, from 1. The default is the last.
    results
        The folder in which runs are kept.
    model
        The model to ask, in place of the run's optimizer.
    models_file
        A TOML file of settings for each model.
    data_dir
        A folder with local copies of the data sets.
    max_cost
        The most US dollars that all questions about this step may cost, earlier ones included.
    max_calls
        The most calls that they may make.
    """
    answers = vmlbench.ask(
        run,
        *questions,
        step=step,
        results=results,
        model=model,
        models_file=models_file,
        data_dir=data_dir,
        max_cost=max_cost,
        max_calls=max_calls,
    )
    for question, answer in zip(questions, answers, strict=True):
        print(printable(f"> {question}\n{answer}\n" if len(questions) > 1 else answer))
