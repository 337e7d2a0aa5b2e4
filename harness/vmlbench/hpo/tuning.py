"""The tuning loop: ask, try, tell."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import structs

from vmlbench.context import Context, gather
from vmlbench.hpo.problem import Evaluate, Problem, Score, TrialError
from vmlbench.hpo.searchers import LLM, Searcher, Trial
from vmlbench.hpo.space import Config, as_json
from vmlbench.method import Outcome
from vmlbench.support.hashing import digest


async def tune(
    context: Context[Problem], searcher: Searcher, *, fair: bool, time_limit: float
) -> list[Trial]:
    """Run a search. A fair one hears the errors on the validation half alone."""
    import asyncio  # Here, to spare `vmlbench list` its import.

    trials: list[Trial] = []
    results: dict[str, asyncio.Task[Any]] = {}  # By configuration.

    async def attempt(evaluate: Evaluate, config: Config) -> Score | str:
        try:
            return await evaluate(config, time_limit)
        except TrialError as error:
            return str(error)

    async def make(evaluate: Evaluate, number: int, trial: Trial) -> Trial:
        if (config := trial.config) is None:
            return trial
        key = digest(config)
        if not (repeated := key in results):
            job = context.record(f"trial/{number}", config, lambda: attempt(evaluate, config))
            results[key] = asyncio.create_task(job)
        result = await results[key]
        if isinstance(result, str):
            return structs.replace(trial, failure=result, repeated=repeated)
        score = msgspec.convert(result, Score)
        return structs.replace(
            trial,
            error=score.validation_error if fair else score.error,
            test_error=score.test_error if fair else None,
            repeated=repeated,
            cpu_seconds=0.0 if repeated else None if score.on_gpu else score.cpu_seconds,
        )

    async with context.data.evaluator() as evaluate:
        while proposed := await searcher.ask():
            numbered = enumerate(proposed, len(trials))
            for trial in await gather(make(evaluate, *pair) for pair in numbered):
                trials.append(trial)
                context.step_ended(len(trials), trial.error)
                searcher.tell(structs.replace(trial, test_error=None))
        if (budgets := context.data.tested_after) is not None:
            chosen = [best_of(trials[:budget]) for budget in (*budgets, len(trials))]
            for number, trial in enumerate(trials):
                if any(trial is best for best in chosen):
                    trials[number] = await _tested(context, number, trial, time_limit)
    return trials


async def _tested(context: Context[Problem], number: int, trial: Trial, limit: float) -> Trial:
    async def test() -> float | None:
        assert trial.config is not None
        try:
            return await context.data.test(trial.config, limit)
        except TrialError:
            return None

    error = await context.record(f"test/{number}", trial.config, test)
    return structs.replace(trial, test_error=error)


def best_of(trials: Sequence[Trial]) -> Trial | None:
    """Return the first of the fully trained trials with the lowest error."""
    scored = [trial for trial in trials if trial.error is not None and not trial.partial]
    return min(scored, key=lambda trial: trial.rank, default=None)


def outcome(trials: Sequence[Trial], rounds: str | None = None) -> Outcome:
    """Sum a search up. `rounds` is the parameter that counts rounds of training."""
    best = best_of(trials)
    metrics: dict[str, float] = {
        "best_error": best.rank if best else math.inf,
        "failed_trials": sum(trial.error is None for trial in trials),
        "repeated_trials": sum(trial.repeated for trial in trials),
    }
    if all(trial.cpu_seconds is not None for trial in trials):
        metrics["cpu_seconds"] = round(sum(trial.cpu_seconds or 0.0 for trial in trials), 3)
    if rounds:
        fitted = (trial.config for trial in trials if trial.config and not trial.repeated)
        metrics["rounds"] = sum(config[rounds] for config in fitted)
    if asked := [trial for trial in trials if trial.reply or _is_unanswered(trial)]:
        metrics["unanswered"] = sum(map(_is_unanswered, asked)) / len(asked)
    if any(trial.advice is not None for trial in trials):
        metrics["llm_trials"] = sum(trial.source == LLM for trial in trials)
    if best and best.test_error is not None:
        metrics["test_error"] = best.test_error
    return Outcome(metrics, {"trials": trials})


def _is_unanswered(trial: Trial) -> bool:
    return trial.config is None or trial.advice == ()


def read_trials(details: Any) -> list[Trial]:
    return msgspec.convert(details["trials"], list[Trial])


def narrate(details: Any) -> Iterator[str]:
    trials = read_trials(details)
    best = best_of(trials)
    for number, trial in enumerate(trials, 1):
        marks = {"best": trial is best, "repeated": trial.repeated, "partly trained": trial.partial}
        result = f"no result, as {trial.failure}" if trial.error is None else f"{trial.error:.6g}"
        yield f"Trial {number}: {result}" + "".join(f" ({mark})" for mark in marks if marks[mark])
        if trial.config:
            yield f"  {as_json(trial.config)}" + (f" ({trial.source})" if trial.source else "")
        yield from (f"  > {line}" for line in trial.reply.splitlines())
