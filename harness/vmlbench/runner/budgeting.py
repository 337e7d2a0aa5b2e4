"""What a training budget means for a plan: the prices that it needs, and the calls that it buys."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from vmlbench.backends.base import Backend
from vmlbench.backends.charging import Charger
from vmlbench.errors import UsageError
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Method
from vmlbench.methods.budget import Billing
from vmlbench.methods.budgeted_run import budget_of, tested_shares
from vmlbench.methods.learner import LearnerMethod

REASONING_GUESS = 1000  # Hidden tokens in a call to a model that reasons.


def billing(method: Method, backends: Mapping[str, Backend]) -> Billing:
    """Raise `UsageError` if the budget is in dollars, and they can't bind these models."""
    budget, rates = budget_of(method), {}
    if budget and budget.unit == "dollars":
        for role, backend in backends.items():
            if not (price := Charger(backend, None).price):
                raise UsageError(
                    f"budget_dollars needs the price of {backend.model.spec}. Give it "
                    "price = {input = …, output = …} in a --models file, or set budget_tokens."
                )
            rates[role] = price.input, price.output
        if rates and not any(map(any, rates.values())):
            raise UsageError("These models are free, so no dollars end a run. Set budget_tokens.")
    return Billing(rates, lambda role, request: backends[role].most_tokens(request))


def check_is_bound(method: Method, data: Any, settings: Mapping[str, Any]) -> None:
    """Refuse a method with a model that would run beside the others with no budget."""
    wanted = settings.get("budget_tokens") or settings.get("budget_dollars")
    if wanted and isinstance(data, Dataset) and not isinstance(method, LearnerMethod):
        raise UsageError(
            f"A budget can't bind the method {method.name}, since it has no learner to test its "
            "best description with. Derive it from LearnerMethod, or leave it out with --method."
        )


def calls_within_budget(
    method: Method, data: Any, tests: frozenset[str], backends: Mapping[str, Backend]
) -> list[Calls]:
    """Cut the calls of training down to the share that the budget buys, and add its tests."""
    planned = method.calls(data, tests)
    if not isinstance(method, LearnerMethod) or not (budget := method.training_budget):
        return planned
    examples = method.reduced(data).test
    test = method.learner_calls(len(examples), examples[:1])
    plain = method.calls(data, frozenset())
    training, due = [], test.count
    for calls in reversed(plain):
        tested = min(due, calls.count) if calls.role == test.role else 0
        training.append(replace(calls, count=calls.count - tested))
        due -= tested
    rates = billing(method, backends).rates

    def amount(calls: Calls) -> float:
        hidden = REASONING_GUESS if backends[calls.role].profile().reasons else 0
        sizes = calls.input_tokens, calls.output_tokens + hidden
        return calls.count * budget.amount(rates, calls.role, *sizes)

    share = budget.limit / max(budget.limit, sum(map(amount, training)))
    bought = [replace(calls, count=math.ceil(share * calls.count)) for calls in training]
    curves = sum(calls.count for calls in planned) - sum(calls.count for calls in plain)
    count = curves + (test.count - due) * (1 + len(tested_shares(tests)))
    return [*bought, replace(test, count=count)] if count else bought
