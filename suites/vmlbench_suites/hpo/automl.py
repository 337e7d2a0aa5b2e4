"""The article's second yardstick: FLAML, held to XGBoost, for a fixed time."""

import json
import time
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pydantic import Field

from vmlbench.context import Context
from vmlbench.errors import VmlbenchError, require
from vmlbench.hpo.problem import TrialError
from vmlbench.hpo.searchers import Trial
from vmlbench.hpo.tuning import narrate, outcome
from vmlbench.method import Calls, Method, Outcome
from vmlbench_suites.hpo.classifiers import Newsgroups

if TYPE_CHECKING:
    from vmlbench_suites.hpo.features import Features

GRACE_SECONDS = 60  # For imports, and for FLAML to notice its deadline. Then it is killed.


class Flaml(Method, frozen=True):
    """FLAML searches its own space and sets its own pace, so the whole search is one entry."""

    name = "flaml"

    search_seconds: int = Field(default=900, gt=0, description="The budget of time.")

    @classmethod
    def check_installed(cls) -> None:
        require("hpo", "flaml")

    def calls(self, data: Newsgroups, tests: frozenset[str]) -> list[Calls]:
        self.check_installed()
        return []

    def narrate(self, details: Any) -> Iterable[str]:
        return narrate(details)

    async def run(self, context: Context[Newsgroups]) -> Outcome:
        search = await context.record("search", self.search_seconds, partial(self._search, context))
        # A trial that ended after the deadline was cut short by it.
        in_time = [trial for trial in search["trials"] if trial["ended"] <= self.search_seconds]
        result = outcome([Trial(trial["config"], error=trial["error"]) for trial in in_time])
        metrics = {"best_error": result.metrics["best_error"], "seconds": search["seconds"]}
        return Outcome(metrics, result.details)

    async def _search(self, context: Context[Newsgroups]) -> dict[str, Any]:
        from vmlbench.hpo.workers import CORES, Workers

        fit = partial(_fit, context.data.features, context.seed, self.search_seconds, CORES)
        workers = Workers(fit)
        with TemporaryDirectory() as folder:
            log = Path(folder) / "trials.jsonl"
            log.touch()
            async with workers.turn(cores=CORES):
                start = time.monotonic()
                try:
                    await workers.call(log, self.search_seconds + GRACE_SECONDS)
                except TrialError as error:
                    if time.monotonic() - start < self.search_seconds:
                        raise VmlbenchError(f"FLAML stopped early: {error}.") from None
                finally:
                    await workers.close()
                seconds = round(time.monotonic() - start, 1)
            *lines, _ = log.read_text(encoding="utf-8").split("\n")
        trials = [
            {"config": row["config"], "error": row["validation_loss"], "ended": ended}
            for row in map(json.loads, lines)
            if (ended := row.get("wall_clock_time")) is not None
        ]
        return {"trials": trials, "seconds": seconds, "cores": CORES, "flaml": version("flaml")}


def _fit(features: "Features", seed: int, seconds: float, cores: int, log: Path) -> None:
    from flaml.automl.automl import AutoML

    AutoML().fit(  # type: ignore[no-untyped-call]
        features.train_x,
        features.train_y,
        X_val=features.test_x,  # The rows that every other searcher is scored on.
        y_val=features.test_y,
        task="classification",
        metric="accuracy",
        estimator_list=["xgboost"],
        time_budget=seconds,
        seed=seed,
        n_jobs=cores,
        retrain_full=False,
        log_file_name=str(log),
        log_type="all",
        verbose=0,
    )
