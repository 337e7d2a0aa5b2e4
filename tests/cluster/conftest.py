from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest


@pytest.fixture(scope="module")
def ray_folder():
    """Ray's logs and sockets, whose paths must be short."""
    pytest.importorskip("ray")
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        yield Path(folder)


@pytest.fixture(scope="module")
def cluster(ray_folder, pytestconfig):
    """Two nodes of one CPU on loopback, with a cache folder that is not the caller's."""
    from ray.cluster_utils import Cluster

    from vmlbench.runner.cluster.connection import on_loopback

    class TwoNodes(Cluster):
        cache = ray_folder / "cache"

        def fill(self):
            while len(self.list_all_nodes()) < 2:
                self.add_node(
                    num_cpus=1,
                    num_gpus=0,
                    include_dashboard=False,
                    env_vars={
                        "VMLBENCH_CACHE": str(self.cache),
                        "PYTHONPATH": str(pytestconfig.rootpath),
                    },
                )
            self.wait_for_nodes(timeout=120)  # Until a node that was killed is known to be dead.

    with on_loopback():
        nodes = TwoNodes()
        try:
            yield nodes
        finally:
            nodes.shutdown()


@pytest.fixture
def address(cluster):
    cluster.fill()
    return cluster.address


class Traffic:
    """Counts what the nodes have done. `before(host, action)` is awaited ahead of each call."""

    def __init__(self):
        self.done, self.lost = Counter(), 0
        self.before = None

    def nodes(self, action):
        return {node for node, done in self.done if done == action}


@pytest.fixture
def traffic(monkeypatch, ray_folder):
    from vmlbench.runner.cluster.hosts import Host, HostLostError

    seen, do = Traffic(), Host.do

    async def watched(host, action, *arguments):
        if seen.before:
            await seen.before(host, action)
        try:
            result = await do(host, action, *arguments)
        except HostLostError:
            seen.lost += 1
            raise
        seen.done[host.share.node, action] += 1
        return result

    monkeypatch.setattr(Host, "do", watched)
    return seen
