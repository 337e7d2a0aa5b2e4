"""What runs on a node: the models and trial processes that one machine would have."""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vmlbench.backends.base import Backend, Profile
from vmlbench.backends.model import Model
from vmlbench.chat import Reply, Request
from vmlbench.errors import ModelUnavailableError, ServiceError, UsageError, VmlbenchError
from vmlbench.hpo.fits import Fit, Objective, timed_fits
from vmlbench.hpo.problem import TrialError
from vmlbench.hpo.space import Config
from vmlbench.hpo.workers import Workers

Fits = list[tuple[Config, Fit]]


class Node:
    """Each thing that it holds has a key, which the caller gives it."""

    def __init__(self) -> None:
        self._held: dict[str, Any] = {}
        self._folder = TemporaryDirectory(prefix="vmlbench-")

    async def do(self, action: str, *arguments: Any) -> Any:
        """Return an expected failure as a value: Ray would wrap it in a traceback."""
        try:
            return await getattr(self, action)(*arguments)
        except (VmlbenchError, TrialError) as error:
            return error

    async def greet(self) -> str:
        return version("vmlbench")

    async def receive(self, key: str, name: str, block: bytes) -> str:
        """Add to a file of a model's folder, and return the folder."""
        folder = Path(self._folder.name, key)
        try:
            folder.mkdir(exist_ok=True)
            with (folder / name).open("ab") as file:
                file.write(block)
        except OSError as error:
            raise ModelUnavailableError(f"A node can't store it: {error}.") from None
        return str(folder)

    async def load(
        self, key: str, create: Callable[[Model], Backend], model: Model, wanted: Profile
    ) -> None:
        backend = create(model)
        try:
            found = await asyncio.to_thread(backend.profile)
        except UsageError as error:
            raise ModelUnavailableError(f"On a node: {error}") from None
        for fact, option in {"revision": "revision", "precision": "dtype"}.items():
            if (theirs := getattr(found, fact)) != (ours := getattr(wanted, fact)):
                raise ModelUnavailableError(
                    f"A node has its {fact} {theirs}, and this machine has {ours}. "
                    f"Name one with the model's option `{option}`."
                )
        self._held[key] = backend

    async def complete(self, key: str, request: Request) -> Reply:
        backend: Backend = self._held[key]
        return await backend.complete(request)

    async def prepare(
        self, key: str, objective: Objective, identity: dict[str, Any], processes: int
    ) -> None:
        if differing := [name for name in identity if objective.identity[name] != identity[name]]:
            raise ServiceError(
                f"A node's fits differ from this machine's in their {differing[0]}. "
                f"Install {objective.library.partition(',')[0]} on every node."
            )
        self._held[key] = Workers(partial(_all_fits, objective), processes)

    async def fit(self, key: str, config: Config, time_limit: float) -> Fits:
        workers: Workers = self._held[key]
        async with workers.turn():
            fits: Fits = await workers.call(config, time_limit)
            return fits

    async def release(self, key: str) -> None:
        if held := self._held.pop(key, None):
            await held.close()

    async def leave(self) -> None:
        self._folder.cleanup()


def _all_fits(objective: Objective, config: Config) -> Fits:
    return list(timed_fits(objective, config))
