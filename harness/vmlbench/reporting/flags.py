"""Hints that the site shows beside a run, as a package declares them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from vmlbench.methods.trace import Trace
from vmlbench.task import Metric


@dataclass(frozen=True)
class Flags:
    meanings: Mapping[str, str]  # By name.
    find: Callable[[Trace, Metric], list[str]]  # The names of those that a learning run raises.
