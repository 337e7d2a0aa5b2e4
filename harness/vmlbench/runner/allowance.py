"""Spending within a cap so that it buys whole runs."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from vmlbench.backends.budget import Budget
from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Reply
from vmlbench.runner.job import Job

MARGIN = 1.2  # On a forecast of cost: prompts grow as a run learns.


class Allowance:
    """Says whether a run can be expected to finish. The `Budget` holds the cap itself."""

    def __init__(self, budget: Budget, jobs: Sequence[Job]) -> None:
        self.budget = budget
        self._guessed: defaultdict[tuple[Gateway, str], float] = defaultdict(float)
        self._paid: defaultdict[tuple[Gateway, str], float] = defaultdict(float)
        budget.calls = sum(spending.calls for job in jobs for spending in job.spent.values())
        if budget.caps_cost:
            budget.cost = sum(job.cost_so_far for job in jobs)

    def observe(self, job: Job, role: str, reply: Reply) -> None:
        """Learn how real costs compare with the guesses."""
        gateway = job.gateways[role]
        if self.budget.caps_cost and gateway.price and role in job.planned:
            guess = gateway.price.cost(job.planned[role][1])
            self._guessed[gateway, role] += guess
            self._paid[gateway, role] += guess if reply.cost is None else reply.cost

    def forecast(self, job: Job) -> tuple[float, int]:
        """Return the dollars and calls that the run still needs."""
        cost, calls = 0.0, 0
        for role, count, usage in job.left():
            gateway = job.gateways[role]
            calls += count
            if self.budget.caps_cost and gateway.price:
                guessed, paid = self._guessed[gateway, role], self._paid[gateway, role]
                cost += (
                    MARGIN * count * gateway.price.cost(usage) * (paid / guessed if guessed else 1)
                )
        return cost, calls

    def spare(self, running: Collection[Job]) -> tuple[float, float]:
        """Return the dollars and calls that the running runs won't need."""
        forecasts = [self.forecast(job) for job in running]
        return (
            self.budget.max_cost - self.budget.cost - sum(cost for cost, _ in forecasts),
            self.budget.max_calls - self.budget.calls - sum(calls for _, calls in forecasts),
        )

    def untried(self, job: Job) -> set[tuple[Gateway, str]]:
        """Return the paid models, each in its role, whose real cost is yet to be seen."""
        if not self.budget.caps_cost:
            return set()
        roles = ((job.gateways[role], role, usage) for role, _, usage in job.left())
        return {
            (gateway, role)
            for gateway, role, usage in roles
            if gateway.price and gateway.price.cost(usage) and not self._guessed[gateway, role]
        }

    def is_charged(self, job: Job) -> bool:
        """Tell whether a run needs anything of a cap that has been reached."""
        cost, calls = self.forecast(job)
        return bool(calls if self.budget.calls >= self.budget.max_calls else cost)

    def explain(self) -> str:
        budget = self.budget
        if budget.calls >= budget.max_calls:
            reached = f"--max-calls {budget.max_calls} is reached"
        else:
            reached = f"One more call could pass --max-cost {budget.max_cost:g}"
        return (
            f"{reached}. The cap counts earlier commands' calls for these runs: raise it to go on."
        )
