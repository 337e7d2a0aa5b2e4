"""An in-process model with a copy on each host."""

from pathlib import Path
from uuid import uuid4

import ray

from vmlbench.backends.base import Backend, Profile
from vmlbench.backends.embedded.checkpoint import model_files
from vmlbench.chat import Reply, Request
from vmlbench.runner.cluster.hosts import Host, Hosts

BLOCK_BYTES = 2**26
PREFIXES = 4096  # Whose hosts are remembered.
IMBALANCE = 16  # Open calls that a host may have beyond the idlest, for a prefix that it holds.


class SpreadBackend(Backend):
    def __init__(self, backend: Backend, hosts: Hosts) -> None:
        super().__init__(backend.model)
        self._local, self._hosts, self._key = backend, hosts, uuid4().hex
        self._homes: dict[int, Host] = {}  # By a prefix's hash, the latest last.

    def profile(self) -> Profile:
        return self._local.profile()

    def most_output(self, request: Request) -> int:
        return self._local.most_output(request)

    async def complete(self, request: Request) -> Reply:
        prefix = hash(request.messages[0].parts[: request.hints.shared_parts or None])
        reply: Reply = await self._hosts.call(
            self._key, lambda ready: self._choose(ready, prefix), self._install, "complete", request
        )
        return reply

    async def close(self) -> None:
        await self._hosts.tell("release", self._key)

    def _choose(self, ready: list[Host], prefix: int) -> Host:
        """Keep calls that share a prefix together, so that it is computed once."""
        ready = [host for host in ready if host.share.gpus] or ready
        home = self._homes.pop(prefix, None)
        host = min(ready, key=lambda host: host.load[self._key] - IMBALANCE * (host is home))
        self._homes[prefix] = host
        if len(self._homes) > PREFIXES:
            del self._homes[next(iter(self._homes))]
        return host

    async def _install(self, host: Host) -> None:
        model, folder = self.model, Path(self.model.name).expanduser()
        if folder.is_dir():
            here = host.share.node == ray.get_runtime_context().get_node_id()
            name = str(folder.resolve()) if here else await self._send(folder, host)
            model = model.model_copy(update={"name": name})
        await host.do("load", self._key, type(self._local), model, self.profile())

    async def _send(self, folder: Path, host: Host) -> str:
        """Copy a model's settings and weights, and none of what else lies beside them."""
        copy = ""
        for path in model_files(folder):
            with path.open("rb") as file:
                copy = await host.do("receive", self._key, path.name, b"")
                while block := file.read(BLOCK_BYTES):
                    await host.do("receive", self._key, path.name, block)
        return copy
