"""Checks on money that come before the first call."""

import math
import sys
from collections.abc import Sequence

from rich.console import Console
from rich.prompt import Confirm

from vmlbench.backends.budget import Budget
from vmlbench.errors import UsageError
from vmlbench.reporting.terminal import open_console, print_tables
from vmlbench.reporting.text import counted
from vmlbench.runner.estimate import dollars, estimate, estimate_table, known_cost
from vmlbench.runner.forecast import MARGIN
from vmlbench.runner.job import Job
from vmlbench.runner.notices import say

ASK_ABOVE = 10  # US dollars.


def get_consent(jobs: Sequence[Job], budget: Budget, console: Console) -> None:
    """Return if the spending is capped, small or agreed to. Else raise `UsageError`."""
    rows = estimate(jobs)
    unpriced = {row.model for row in rows if row.cost is None}
    if budget.caps_cost and unpriced:
        raise UsageError(
            f"--max-cost needs a price, and that of {min(unpriced)} is unknown. Give it in a "
            "--models file as price = {input = 0.1, output = 0.5}, in dollars per million tokens "
            "(0 for your own server), or use --max-calls."
        )
    if rescored := [job for job in jobs if job.rescores]:
        its_rows = estimate(rescored)
        calls = counted(sum(row.calls for row in its_rows), "call")
        price = dollars(None if any(row.cost is None for row in its_rows) else known_cost(its_rows))
        say(console, f"Re-scoring {counted(len(rescored), 'run')}: up to {calls}, cost {price}.")
    if budget.caps_anything:
        return
    models = {
        gateway.model.spec: gateway.model for job in jobs for gateway in job.gateways.values()
    }
    for row in rows:
        if row.model in unpriced and models[row.model].key_env:
            warning = f"The price of {row.model} is unknown, and it gets {row.calls:,} calls."
            say(console, f"{warning} --max-calls caps them.")
    if (cost := known_cost(rows)) <= ASK_ABOVE:
        return
    enough = math.ceil(MARGIN * cost + sum(job.cost_so_far for job in jobs))
    remedy = f"To go ahead, set a cap, such as --max-cost {enough}. --dry-run shows the estimate."
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError(f"This would cost about {dollars(cost)}. {remedy}")
    terminal = open_console(stderr=True)
    print_tables([estimate_table(rows, jobs)], terminal)
    try:
        agreed = Confirm.ask(f"Spend about {dollars(cost)}?", console=terminal, default=False)
    except EOFError:
        agreed = False
    if not agreed:
        raise UsageError(f"Nothing was spent. {remedy}")
