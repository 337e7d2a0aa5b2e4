"""Trial processes on the hosts. Their fits come back into the caller's cache."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from typing import Any
from uuid import uuid4

from vmlbench.errors import ServiceError
from vmlbench.hpo.fits import FitCache
from vmlbench.hpo.workers import CrashError, Workers
from vmlbench.runner.cluster.hosts import Host, Hosts, Share, shares
from vmlbench.runner.cluster.node import Fits


class SpreadWorkers(Workers):
    def __init__(self, cache: FitCache, hosts: Hosts) -> None:
        self._cache, self._hosts, self._key = cache, hosts, uuid4().hex
        self._slots = asyncio.Semaphore(sum(map(self._processes, shares())) or 1)

    @cached_property
    def _identity(self) -> dict[str, Any]:
        return self._cache.objective.identity

    async def close(self) -> None:
        await self._hosts.tell("release", self._key)

    @asynccontextmanager
    async def turn(self, cores: int = 1) -> AsyncIterator[None]:
        async with self._slots:
            yield

    async def call(self, argument: Any, time_limit: float) -> None:
        try:
            fits = await self._fit(argument, time_limit)
        except CrashError:  # Its machine may be going down. If the fit is at fault, it dies again.
            fits = await self._fit(argument, time_limit)
        for config, fit in fits:
            self._cache.put(config, fit)

    async def _fit(self, *arguments: Any) -> Fits:
        fits: Fits = await self._hosts.call(
            self._key, self._choose, self._install, "fit", *arguments
        )
        return fits

    def _processes(self, share: Share) -> int:
        if self._identity.get("device") == "cuda" and not share.gpus:
            return 0  # It would fall back to its CPU, whose fits differ.
        return min(share.cpus, self._cache.objective.processes or share.cpus)

    def _choose(self, ready: list[Host]) -> Host:
        if not (able := [host for host in ready if self._processes(host.share)]):
            raise ServiceError(
                "These fits are for a GPU, and no node has one. For fits on the CPU, set "
                "CUDA_VISIBLE_DEVICES to nothing."
            )
        return min(able, key=lambda host: host.load[self._key] / self._processes(host.share))

    async def _install(self, host: Host) -> None:
        processes = self._processes(host.share)
        await host.do("prepare", self._key, self._cache.objective, self._identity, processes)
