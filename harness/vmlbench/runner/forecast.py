"""Spending within a cap so that it buys whole runs."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, Self

from vmlbench.backends.budget import Budget
from vmlbench.backends.gateway import Gateway
from vmlbench.runner.estimate import dollars
from vmlbench.runner.job import Job
from vmlbench.store.journal import Entry

MARGIN = 1.2  # On a forecast of cost: prompts grow as a run learns.

Part = tuple[Gateway, str]  # A model in a role.


class Amount(NamedTuple):
    cost: float
    calls: float

    def less(self, other: Self) -> Self:
        return type(self)(self.cost - other.cost, self.calls - other.calls)

    def covers(self, other: Self) -> bool:
        return other.cost <= max(0, self.cost) and other.calls <= max(0, self.calls)


@dataclass
class _Seen:
    """What planned calls have really taken, those that were asked again included."""

    planned: int = 0
    calls: int = 0
    guessed: float = 0.0
    paid: float = 0.0


class Forecast:
    """Forecasts what runs need of the caps. The `Budget` holds the caps themselves."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._seen: defaultdict[Part, _Seen] = defaultdict(_Seen)

    @property
    def spare(self) -> Amount:
        budget, spent = self.budget, self.budget.spent
        return Amount(budget.max_cost - spent.cost, budget.max_calls - spent.calls)

    def observe(self, job: Job, entry: Entry) -> None:
        if self.budget.caps_anything and entry.reply and entry.role in job.planned:
            seen, guess = (
                self._seen[job.gateways[entry.role], entry.role],
                self._guess(job, entry.role),
            )
            seen.calls += 1
            price, cost = job.gateways[entry.role].price, entry.reply.cost
            if cost is None:  # The cap is charged the most that it can be.
                cost = price.cost(entry.reply.usage) if price else 0
            seen.paid += cost
            if entry.is_first_attempt:
                seen.planned += 1
                seen.guessed += guess

    def need(self, job: Job) -> Amount:
        """Return what the run still needs: its guess, corrected by what its models have taken."""
        cost = calls = 0.0
        for role, count, _ in job.left() if self.budget.caps_anything else ():
            seen = self._seen[job.gateways[role], role]
            correction = seen.paid / seen.guessed if seen.guessed else 1
            cost += MARGIN * count * self._guess(job, role) * correction
            calls += count * (seen.calls / seen.planned if seen.planned else 1)
        return Amount(cost, calls)

    def untried(self, job: Job) -> set[Part]:
        """Return the run's parts that draw on a cap, and for which there is only a guess."""
        caps_calls = self.budget.max_calls < math.inf
        roles = (role for role, _, _ in job.left() if caps_calls or self._guess(job, role))
        parts = {(job.gateways[role], role) for role in roles}
        return {part for part in parts if not self._seen[part].planned}

    def is_charged(self, job: Job) -> bool:
        """Tell whether a run needs anything of a cap that has been reached."""
        cost, calls = self.need(job)
        return bool(cost if self.spare.calls > 0 else calls)

    def explain(self) -> str:
        if self.spare.calls > 0:
            cap, spent = self.budget.max_cost, dollars(self.budget.spent.cost)
            reached = f"With {spent} spent, one more call could pass --max-cost {cap:g}"
        else:
            reached = f"--max-calls {self.budget.max_calls} is reached"
        return f"{reached}. The cap counts earlier commands too, so raise it to go on."

    def _guess(self, job: Job, role: str) -> float:
        price = job.gateways[role].price if self.budget.caps_cost else None
        return price.cost(job.planned[role][1]) if price else 0.0
