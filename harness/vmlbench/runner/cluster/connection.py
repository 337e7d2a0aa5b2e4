"""Starting or joining Ray, with nothing sent anywhere else."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from socket import create_connection
from unittest.mock import patch
from urllib.parse import urlsplit

from vmlbench.errors import UsageError, needs_extra

FORMS = "--ray takes local, auto, HOST:PORT or ray://HOST:PORT."
CONNECT_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Be connected to Ray. A connection that the program has made itself is used and kept."""
    with patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"):
        with needs_extra("ray"):
            import ray

        if ray.is_initialized():
            yield
            return
        try:
            _connect(address.strip())
            yield
        finally:
            ray.shutdown()


@contextmanager
def on_loopback() -> Iterator[None]:
    """Make the Ray nodes that start here listen and speak on this machine alone.

    Ray otherwise listens on the machine's public address. And even with the dashboard and usage
    statistics off, it starts the dashboard's process, which asks three clouds' metadata services.
    """
    from ray._private import node, ray_constants

    settings = {
        ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0",
        ray_constants.RAY_WORKER_NICENESS: "0",  # At Ray's 15, any other work starves them.
    }
    with (
        patch.dict(os.environ, settings),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(node.Node, "start_api_server"),
    ):
        yield


def _connect(address: str) -> None:
    import ray

    try:
        if address.lower() == "local":
            with on_loopback():
                ray.init("local", include_dashboard=False, logging_level=logging.ERROR)
            return
        if address != "auto":
            _knock(address)
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UsageError(
            f"Can't use Ray at {address}: {cause}. Check the address with `ray status`, and run "
            "the command on one of the cluster's nodes."
        ) from None


def _knock(address: str) -> None:
    """Fail at once where nothing listens. Ray would try for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"ray://{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        raise UsageError(FORMS) from None
    if parts.scheme != "ray" or not (host and port):
        raise UsageError(FORMS)
    create_connection((host, port), CONNECT_SECONDS).close()
