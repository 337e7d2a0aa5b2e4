"""Checks on money that come before the first call."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.prompt import Confirm

from vmlbench.backends.budget import Budget
from vmlbench.errors import UsageError
from vmlbench.reporting.terminal import open_console, print_tables
from vmlbench.reporting.text import counted
from vmlbench.runner.estimate import Estimate, dollars, estimate, estimate_table, known_cost
from vmlbench.runner.forecast import MARGIN
from vmlbench.runner.job import Job
from vmlbench.runner.notices import say
from vmlbench.store.ledger import Unasked

ASK_ABOVE = 10  # US dollars.


@contextmanager
def consent_to(
    jobs: Sequence[Job], budget: Budget, account: str, console: Console
) -> Iterator[None]:
    """Go on if the spending is capped, small or agreed to. Else raise `UsageError`.

    Small calls add up: a sampler makes one for each trial, and a grid search for each fit.
    """
    rows = estimate(jobs)
    _check_prices(rows, jobs, budget, console)
    if budget.caps_anything or not (cost := known_cost(rows)):
        yield
        return
    if (earlier := _book(cost, budget, account)) is not None:
        _ask(rows, jobs, earlier)
        with budget.turn() as ledger:
            ledger.add(Unasked(account, cost, agreed=True))
    start = budget.own_cost
    try:
        yield
    finally:
        budget.note(Unasked(account, budget.own_cost - start - cost))


def _book(cost: float, budget: Budget, account: str) -> float | None:
    """Book a cost that needs no question. Of one that does, return what was spent before it."""
    if cost > ASK_ABOVE and not budget.ledger.exists:
        return 0
    with budget.turn() as ledger:
        earlier = ledger.unasked.get(account, Unasked(account, 0))
        if earlier.cost + cost > ASK_ABOVE and not earlier.agreed:
            return earlier.cost
        ledger.add(Unasked(account, cost))
    return None


def _check_prices(
    rows: Sequence[Estimate], jobs: Sequence[Job], budget: Budget, console: Console
) -> None:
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


def _ask(rows: Sequence[Estimate], jobs: Sequence[Job], earlier: float) -> None:
    cost = known_cost(rows)
    enough = math.ceil(MARGIN * cost + max(earlier, sum(job.cost_so_far for job in jobs)))
    amount = dollars(cost) + (f", on top of {dollars(earlier)} so far" if earlier else "")
    remedy = (
        f"To go ahead, set a cap, such as --max-cost {enough} (in Python, max_cost={enough}). "
        "--dry-run shows the estimate."
    )
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError(f"This would cost about {amount}. {remedy}")
    terminal = open_console(stderr=True)
    print_tables([estimate_table(rows, jobs)], terminal)
    try:
        agreed = Confirm.ask(f"Spend about {amount}?", console=terminal, default=False)
    except EOFError:
        agreed = False
    if not agreed:
        raise UsageError(f"Nothing {'more ' * bool(earlier)}was spent. {remedy}")
