"""Running any method within its budget, and testing what it held along the way."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from vmlbench.context import Context, gather
from vmlbench.method import Method, Outcome
from vmlbench.methods.budget import SHARES, Billing, BudgetSpent, TrainingBudget
from vmlbench.methods.learner import LearnerMethod, outcome_of
from vmlbench.methods.meter import Meter
from vmlbench.methods.supervised import trace_of
from vmlbench.methods.trace import Trace
from vmlbench.support.hashing import digest


def budget_of(method: Method) -> TrainingBudget | None:
    return method.training_budget if isinstance(method, LearnerMethod) else None


def tested_shares(tests: frozenset[str]) -> dict[str, float]:
    return SHARES if "steps" in tests else {"half_": SHARES["half_"]}


async def run_method(method: Method, context: Context[Any], billing: Billing) -> Outcome:
    if not isinstance(method, LearnerMethod) or not (budget := method.training_budget):
        return await method.run(context)

    async def rates() -> Any:
        return billing.rates

    if budget.unit == "dollars":  # A price may change before the run is resumed or verified.
        billing = replace(billing, rates=await context.record("budget/rates", "", rates))
    meter, outcome = Meter(context, budget, billing), None
    try:
        outcome = await method.run(meter)
    except* BudgetSpent:
        await meter.all_landed()
    if meter.spent > budget.limit and not meter.has_ended:  # Its last calls went too far.
        outcome = None
    return await _Tests(method, context, meter, budget).added_to(outcome)


class _Tests:
    """A description is tested once, at however many shares of the budget it was held."""

    def __init__(
        self, method: LearnerMethod, context: Context[Any], meter: Meter, budget: TrainingBudget
    ) -> None:
        self.method, self.context, self.budget = method, context, budget
        self.data = method.reduced(context.data)
        self.held, self.was_cut = meter.held, meter.has_ended
        self.spent = budget.limit if self.was_cut else min(meter.spent, budget.limit)

    async def added_to(self, outcome: Outcome | None) -> Outcome:
        """`outcome` is None if the budget ended the method before its own test."""
        shares = tested_shares(self.context.tests) if self.data.test else {}
        # A method that tells of no description may still have one when it ends.
        last = None if outcome and not self.held and not self.was_cut else self._held_at(1)
        outcome = outcome or await self._outcome(last or "")
        texts = {
            prefix: self._held_at(share) if share * self.budget.limit < self.spent else last
            for prefix, share in shares.items()
        }
        others = [text for text in dict.fromkeys(texts.values()) if text not in (last, None)]
        outcomes = await gather(self._outcome(text or "") for text in others)
        by_text: dict[str | None, Outcome] = dict(zip(others, outcomes, strict=True))
        tested = {prefix: by_text.get(text, outcome) for prefix, text in texts.items()}
        metrics = outcome.metrics | {f"train_{self.budget.unit}": self.spent}
        for prefix, each in tested.items():
            names = each.metrics.keys() & {self.data.metric.name, "unanswered"}
            metrics |= {prefix + name: each.metrics[name] for name in sorted(names)}
        if not isinstance(details := outcome.details, Trace):
            return Outcome(metrics, details)
        checkpoints = {prefix: each.details.tests[-1] for prefix, each in tested.items()}
        return Outcome(
            metrics, structs.replace(details, held=tuple(self.held), checkpoints=checkpoints)
        )

    def _held_at(self, share: float) -> str:
        within = [each for each in self.held if each.spent <= share * self.budget.limit]
        return within[-1].description if within else ""

    async def _outcome(self, description: str) -> Outcome:
        if not self.data.test:
            return Outcome({}, trace_of(self.data, []))
        place = f"test/held-{digest(description)}"
        replies = await self.method.apply(self.context, description, place, self.data.test)
        return outcome_of(self.data, replies)
