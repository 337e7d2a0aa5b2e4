"""Every optimizer and control on every task."""

from collections.abc import Sequence

from vmlbench.methods.contestants import CONTROLS, OPTIMIZERS
from vmlbench.reporting.layout import Entry
from vmlbench.suite import Arm
from vmlbench_suites.induction.tasks import TASKS

SEEDS = 3
METHODS = OPTIMIZERS | CONTROLS
ENTRIES = {
    name: [Entry(label, Arm(task, method, SEEDS)) for label, method in METHODS.items()]
    for name, task in TASKS.items()
}


def entries_on(tasks: Sequence[str]) -> list[Entry]:
    return [entry for name in tasks for entry in ENTRIES[name]]
