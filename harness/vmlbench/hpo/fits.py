"""Model fits, each made once: a cache of predictions that all runs and processes share."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from filelock import AsyncFileLock
from numpy.typing import NDArray

from vmlbench.hpo.space import Config
from vmlbench.hpo.workers import Workers
from vmlbench.support.downloads import cache_folder, replacing
from vmlbench.support.hashing import digest

Labels = NDArray[np.integer[Any]]


class Objective(ABC):
    """A deterministic model on fixed data. A copy lives in each trial process."""

    library: str  # With its version and device, for the record.
    processes: int | None = None  # The most copies at one time; by default one for each core.

    @property
    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """All that changes a prediction besides the configuration: data, library version."""

    @abstractmethod
    def fit(self, config: Config) -> Iterator[tuple[Config, NDArray[Any]]]:
        """Yield `config` with its predictions, after any smaller models passed on the way."""


@dataclass(frozen=True)
class Fit:
    predictions: NDArray[Any]
    cpu_seconds: float  # What it cost when it was made.


def timed_fits(objective: Objective, config: Config) -> Iterator[tuple[Config, Fit]]:
    start = time.process_time()
    for reached, predictions in objective.fit(config):
        yield reached, Fit(predictions, time.process_time() - start)


class FitCache:
    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self._identity = objective.identity
        self._folder = cache_folder("fits")

    def path(self, config: Config) -> Path:
        return self._folder / f"{digest({'objective': self._identity, 'config': config})}.npz"

    def get(self, config: Config) -> Fit | None:
        try:
            with self.path(config).open("rb") as file, np.load(file) as stored:
                return Fit(stored["predictions"], float(stored["cpu_seconds"]))
        except (FileNotFoundError, EOFError, BadZipFile):  # A damaged fit is made again.
            return None

    def put(self, config: Config, fit: Fit) -> None:
        if self.get(config) is None:
            with replacing(self.path(config)) as scratch:
                np.savez_compressed(scratch, **vars(fit))

    def fill(self, config: Config) -> None:
        """Fit `config` in this process."""
        for reached, fit in timed_fits(self.objective, config):
            self.put(reached, fit)


# Makes the workers that fill a cache. A cluster has its own.
workers_for: ContextVar[Callable[[FitCache], Workers]] = ContextVar(
    "workers_for", default=lambda cache: Workers(cache.fill, cache.objective.processes)
)


class Fitter:
    """Fits from the cache or else from trial processes, for all the runs of one event loop."""

    def __init__(self, objective: Objective) -> None:
        self.cache = FitCache(objective)
        self.workers = workers_for.get()(self.cache)
        self._asked: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def fit(self, config: Config, time_limit: float) -> Fit:
        """Return the fit or raise `TrialError`. A failure is not cached."""
        path = self.cache.path(config)
        async with self._asked[path]:  # Other runs wait here, where they hold no core.
            if fit := self.cache.get(config):
                return fit
            async with self.workers.turn(), AsyncFileLock(path.with_suffix(".lock")):
                if self.cache.get(config) is None:  # Another process may have made it meanwhile.
                    await self.workers.call(config, time_limit)
        fit = self.cache.get(config)
        assert fit, "An objective must yield the configuration that it was asked for."
        return fit

    async def aclose(self) -> None:
        await self.workers.close()


class SharedFitter:
    """One fitter for the searches that overlap. Its processes end with the last of them."""

    def __init__(self, objective: Callable[[], Objective]) -> None:
        self._objective = objective  # A replay fits nothing, and so loads no data.
        self._fitter: Fitter | None = None
        self._searches = 0

    @asynccontextmanager
    async def in_use(self) -> AsyncIterator[None]:
        self._searches += 1
        try:
            yield
        finally:
            self._searches -= 1
            if not self._searches and (fitter := self._fitter):
                self._fitter = None
                await fitter.aclose()

    async def fit(self, config: Config, time_limit: float) -> Fit:
        self._fitter = self._fitter or Fitter(self._objective())
        return await self._fitter.fit(config, time_limit)
