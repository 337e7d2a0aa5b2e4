"""Doing a command's runs with the cluster's machines."""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from vmlbench.backends.gateway import Gateway
from vmlbench.hpo.fits import workers_for
from vmlbench.runner.cluster.hosts import Hosts
from vmlbench.runner.cluster.models import SpreadBackend
from vmlbench.runner.cluster.trials import SpreadWorkers


async def spread(
    run_all: Callable[[], Awaitable[None]], gateways: Iterable[Gateway], say: Callable[[str], None]
) -> None:
    hosts = Hosts()
    try:
        await hosts.start()
        say(_describe(hosts))
        for gateway in gateways:
            if gateway.profile.in_process:
                gateway.backend = SpreadBackend(gateway.backend, hosts)
            else:
                say(f"Calls to {gateway.model.spec} are made from this machine.")
        workers_for.set(partial(SpreadWorkers, hosts=hosts))
        await run_all()
    finally:
        await hosts.close()


def _describe(hosts: Hosts) -> str:
    shares = [host.share for host in hosts.ready]
    counts = {
        "node": len({share.node for share in shares}),
        "CPU": sum(share.cpus for share in shares),
        "GPU": sum(share.gpus for share in shares),
    }
    return (
        "Ray: " + ", ".join(f"{n} {name}{'s' * (n > 1)}" for name, n in counts.items() if n) + "."
    )
