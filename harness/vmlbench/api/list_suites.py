"""`vmlbench list`."""

from vmlbench.registry import Registry
from vmlbench.suite import Suite


def list_suites() -> list[Suite]:
    """Return every installed suite."""
    return list(Registry.installed().suites.values())
