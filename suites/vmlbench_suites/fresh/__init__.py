"""The paper's synthetic tasks, drawn anew, to tell learning from recall."""

from vmlbench.suite import Suite
from vmlbench_suites.fresh import tables

SUITE = Suite(
    "fresh",
    "Not in the paper: six of its tasks drawn anew from --set fresh_seed=N, to show any recall.",
    [entry.arm for entry in tables.ENTRIES],
    tables=[tables.instances, tables.GAPS],
)
COMPONENTS = (SUITE,)
