"""Keeping a run's journal and the ledger in step.

The journal has the replies, and goes wherever the run goes. The ledger also has the attempts that
gave none. What either has beyond the other is carried over.
"""

from collections.abc import Iterable, Mapping

from msgspec import to_builtins

from vmlbench.backends.budget import Budget
from vmlbench.backends.prices import FREE
from vmlbench.runner.job import Job
from vmlbench.store.journal import Entry, Journal
from vmlbench.store.ledger import Ledger, Member, Posting
from vmlbench.store.records import LOST, Charge, Loss, Spending, spending_by_role


def put_under_cap(jobs: Iterable[Job], budget: Budget) -> None:
    """Have the caps count these runs, with all that they have cost before."""
    account = budget.account if budget.caps_anything else None
    with budget.turn() as ledger:
        for job in jobs:
            ledger.watch([job.id])
            if account and job.id not in ledger.members[account]:
                ledger.add(Member(account, job.id))
            if budget.caps_anything:
                bring_forward(job, job.spent, ledger)


def bring_forward(job: Job, spent: Mapping[str, Spending], ledger: Ledger) -> None:
    """Post what a run cost elsewhere, or before it had a price. A deleted run starts afresh."""
    posted = dict(ledger.runs.get(job.id, {}))
    if not job.folder.exists():
        changes = {role: Charge() - charge for role, charge in posted.items()}
    else:
        known = {role: job.charge_for(role, spending) for role, spending in spent.items()}
        changes = {role: known[role].beyond(posted.get(role, Charge())) for role in known}
    for role, change in changes.items():
        if change != Charge():
            ledger.add(Posting(job.id, role, change))


def write_off(job: Job, journal: Journal, budget: Budget) -> list[Loss]:
    """Journal what the run was charged for attempts whose replies it doesn't have."""
    spent, losses = spending_by_role(journal), []
    with budget.turn() as ledger:
        bring_forward(job, spent, ledger)
        posted = dict(ledger.runs.get(job.id, {}))
    for role, charge in posted.items():
        lost = charge.beyond(job.charge_for(role, spent[role]) if role in spent else Charge())
        price = job.gateways[role].price
        # It goes by tokens, since a kept reply holds the usage of any that was made again.
        if (lost.input or lost.output) and price != FREE:
            cost = lost.cost if price else None
            losses.append(Loss(max(1, lost.calls), cost, lost.input, lost.output))
            number = sum(entry.place.startswith(LOST) for entry in journal) + 1
            journal.append(Entry(f"{LOST}{number}", "", to_builtins(losses[-1]), role))
    return losses
