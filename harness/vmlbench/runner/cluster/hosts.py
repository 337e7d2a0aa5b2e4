"""The caller's side of the nodes: starting them, calling them, and outliving them."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import ray
from ray.exceptions import ActorUnschedulableError, RayActorError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from vmlbench.errors import ModelUnavailableError, ServiceError, UsageError
from vmlbench.runner.cluster.node import Node

START_SECONDS = 60
RESTARTS = 3  # Of one host. More would be a fault that comes with the work.
CALLS_AT_ONCE = 1_000_000  # What a node holds does its own queueing.


class HostLostError(Exception):
    """A host's process or machine has gone."""


@dataclass(frozen=True)
class Share:
    """A node, or of a node with GPUs, one of them with its part of the cores."""

    node: str
    cpus: int
    gpus: int
    restarts: int = 0


def shares() -> Iterator[Share]:
    for node in ray.nodes():  # type: ignore[no-untyped-call]
        cpus, gpus = (int(node["Resources"].get(kind, 0)) for kind in ("CPU", "GPU"))
        if node["Alive"] and cpus:
            parts = max(1, min(cpus, gpus))
            yield from [Share(node["NodeID"], cpus // parts, gpus // parts)] * parts


class Host:
    """A `Node` on one share of the cluster."""

    def __init__(self, share: Share) -> None:
        self.share = share
        self.load: Counter[str] = Counter()  # Open calls, by key.
        self.installs: dict[str, asyncio.Future[None]] = {}
        self.actor: Any = (
            ray.remote(Node)
            .options(
                num_cpus=share.cpus,
                num_gpus=share.gpus,
                max_concurrency=CALLS_AT_ONCE,
                scheduling_strategy=NodeAffinitySchedulingStrategy(share.node, soft=True),
            )
            .remote()
        )

    async def do(self, action: str, *arguments: Any) -> Any:
        try:
            result = await self.actor.do.remote(action, *arguments)
        except (RayActorError, ActorUnschedulableError, ray.exceptions.OutOfMemoryError) as error:
            raise HostLostError(_cause(error)) from None
        except RayError as error:
            raise ServiceError(f"A node failed: {_cause(error)}") from None
        if isinstance(result, Exception):
            raise result
        return result


class Hosts:
    def __init__(self) -> None:
        self.ready: list[Host] = []
        self._starting: dict[asyncio.Task[None], Host] = {}
        self._last_loss = "no node has a free CPU"

    async def start(self) -> None:
        """Wait for the hosts. One whose node is busy with other work joins when that ends."""
        for share in shares():
            self._launch(share)
        if self._starting:
            done, _ = await asyncio.wait(self._starting, timeout=START_SECONDS)
            await asyncio.gather(*done)
        if not self.ready:
            raise UsageError(
                f"Nothing could start on the Ray cluster: {self._last_loss}. Each node needs "
                "vmlbench installed, and all its CPUs free."
            )

    async def close(self) -> None:
        for task in self._starting:
            task.cancel()
        await self.tell("leave")
        for host in (*self.ready, *self._starting.values()):
            ray.kill(host.actor)

    async def tell(self, action: str, *arguments: Any) -> None:
        """Have every host tidy up, but don't wait long for one that has gone."""
        with suppress(TimeoutError):
            async with asyncio.timeout(10):
                jobs = (host.do(action, *arguments) for host in self.ready)
                await asyncio.gather(*jobs, return_exceptions=True)

    async def call(
        self,
        key: str,
        choose: Callable[[list[Host]], Host],
        install: Callable[[Host], Awaitable[None]],
        action: str,
        *arguments: Any,
    ) -> Any:
        """Call what is held under `key`, installing it first. If its host is lost, use another."""
        while True:
            while not self.ready:
                await self._wait_for_one()
            host = choose(self.ready)
            host.load[key] += 1
            try:
                if key not in host.installs:
                    host.installs[key] = asyncio.ensure_future(install(host))
                await asyncio.shield(host.installs[key])
                return await host.do(action, key, *arguments)
            except HostLostError as error:
                self._lose(host, str(error))
            finally:
                host.load[key] -= 1

    def _launch(self, share: Share) -> None:
        host = Host(share)
        task = asyncio.create_task(self._admit(host))
        self._starting[task] = host
        task.add_done_callback(self._starting.pop)

    async def _admit(self, host: Host) -> None:
        try:
            theirs = await host.do("greet")
        except HostLostError as error:
            self._last_loss = str(error)
            return
        if theirs != (ours := version("vmlbench")):
            ray.kill(host.actor)
            raise UsageError(f"A node has vmlbench {theirs}. Install {ours} on every node.")
        self.ready.append(host)

    def _lose(self, host: Host, cause: str) -> None:
        if host in self.ready:
            self.ready.remove(host)
            self._last_loss = cause
            ray.kill(host.actor)
            if host.share.restarts < RESTARTS:
                self._launch(replace(host.share, restarts=host.share.restarts + 1))

    async def _wait_for_one(self) -> None:
        if self._starting:
            done, _ = await asyncio.wait(
                self._starting, timeout=START_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            if done:
                return
        raise ModelUnavailableError(
            f"Every node of the Ray cluster is lost: {self._last_loss}. Run again to resume."
        )


def _cause(error: RayError) -> str:
    """Ray's errors end with their cause."""
    return str(error).strip().rpartition("\n")[2].strip().rstrip(".")
