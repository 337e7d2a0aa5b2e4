"""A runner's models, and the event loop that their connections and weights belong to."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from vmlbench.backends.base import Backend, BackendKind
from vmlbench.backends.spec import resolve_backends
from vmlbench.context import gather
from vmlbench.support.sync import LoopThread


class Models:
    """They are kept from the first `open` to the last `close`."""

    loop: LoopThread

    def __init__(self, kinds: Mapping[str, BackendKind]) -> None:
        self._kinds = kinds
        self._resolved: dict[tuple[object, ...], dict[str, Backend]] = {}
        self._users = 0

    def open(self) -> None:
        if not self._users:
            self.loop = LoopThread(tidy_up=self._release)
        self._users += 1

    def close(self) -> None:
        self._users -= 1
        if not self._users:
            self.loop.close()

    def casts(
        self, specs: Sequence[str], optimizer: str | None, models_file: Path | None
    ) -> list[dict[str, Backend]]:
        """Return a model for each role, for each of `specs`."""
        names = [*specs, optimizer] if optimizer else specs
        if (key := (*names, models_file)) not in self._resolved:
            self._resolved[key] = resolve_backends(names, self._kinds, models_file)
        found = self._resolved[key]
        return [{"learner": found[spec], "optimizer": found[optimizer or spec]} for spec in specs]

    async def _release(self) -> None:
        backends = {backend for found in self._resolved.values() for backend in found.values()}
        self._resolved.clear()
        await gather(backend.close() for backend in backends)
