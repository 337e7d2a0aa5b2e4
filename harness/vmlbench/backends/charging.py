"""The most that an attempt can be billed, and what it was billed."""

from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from vmlbench.backends.base import REASONING_ROOM, Backend
from vmlbench.backends.budget import Bill, Budget
from vmlbench.backends.failures import FilteredError
from vmlbench.backends.prices import FREE, Price
from vmlbench.backends.usage import with_unknown_counts
from vmlbench.chat import Reply, Request, Usage
from vmlbench.errors import ServiceError
from vmlbench.store.ledger import Overrun
from vmlbench.store.records import Charge


class Allowance(NamedTuple):
    """What one attempt may take. It holds until more is learned of the model or the service."""

    request: Request
    cap: int
    prompt: int  # The most tokens that the request lets the service bill.
    output: int
    seen: Overrun
    most: Charge  # For those tokens, and as much more as the service was `seen` to take.


class Charger:
    def __init__(self, backend: Backend, budget: Budget | None) -> None:
        self._backend, self._budget = backend, budget
        self._spec, self._in_process = backend.model.spec, backend.profile().in_process

    @cached_property
    def price(self) -> Price | None:
        return FREE if self._in_process else self._backend.model.price or self._backend.list_price()

    def allow(self, request: Request) -> Allowance:
        prompt, output = self._backend.most_tokens(request)
        cap, seen = self._backend.most_output(request), self._overrun()
        most = self._bound(prompt + seen.input, output + seen.output, seen)
        return Allowance(request, cap, prompt, output, seen, most)

    def holds(self, allowed: Allowance, request: Request) -> bool:
        """Tell whether an allowance is right for the request that would be sent now."""
        now = request, self._backend.most_output(request), self._overrun()
        return now == (allowed.request, allowed.cap, allowed.seen)

    def charge_reply(self, bill: Bill, allowed: Allowance, reply: Reply) -> Reply:
        """Charge what the reply counts for, and return it with its cost where that is known."""
        most = bill.most
        reply = with_unknown_counts(reply, allowed.request, most.input, most.output)
        usage, price = reply.usage, self.price
        if reply.tier and not self._backend.model.price:
            price = self._backend.tier_price(reply.tier)
        prompt, output = usage.at_most
        if reply.cost is None and price and (usage.is_known or price == FREE):
            reply = structs.replace(reply, cost=price.at(prompt).cost(usage))
        cost = reply.cost
        if cost is None:
            cost = self._overrun().markup * price.at(prompt).cost(usage) if price else most.cost
        bill.charge = Charge(1, cost, prompt, output)
        self._learn(bill, allowed, usage)
        return reply

    def charge_failure(self, bill: Bill, allowed: Allowance, error: BaseException) -> None:
        if self._in_process:
            return
        if not isinstance(error, ServiceError):
            bill.charge = bill.most
        elif isinstance(error.paid_for, Reply):
            self.charge_reply(bill, allowed, error.paid_for)
        elif isinstance(error, FilteredError) and not error.of_output:
            # Azure bills a prompt that it has read.
            bill.charge = self._bound(bill.most.input, 0, allowed.seen)
        elif error.may_be_billed:
            bill.charge = bill.most

    def _overrun(self) -> Overrun:
        return self._budget.ledger.overrun(self._spec) if self._budget else Overrun()

    def _learn(self, bill: Bill, allowed: Allowance, usage: Usage) -> None:
        """Have later attempts allow for twice what this one took beyond its request."""
        if not (self._budget and self.price) or self.price == FREE:
            return
        charge, seen = bill.charge, self._overrun()
        listed = self.price.at(charge.input).cost(usage)
        markup = charge.cost / listed if listed else 1
        prompt, output = usage.input - allowed.prompt, usage.output - allowed.output
        if prompt > seen.input or output > seen.output or markup > seen.markup * (1 + 1e-9):
            # Thinking that the cap doesn't bound can be of any length next time.
            output = max(2 * output, REASONING_ROOM) if output > 0 else 0
            prompt = max(2 * prompt, 0)
            self._budget.note(Overrun(bill.caller.run, self._spec, markup, prompt, output))

    def _bound(self, prompt: int, output: int, seen: Overrun) -> Charge:
        cost = self.price.at(prompt).most(prompt, output) if self.price else 0
        return Charge(1, cost * seen.markup, prompt, output)
