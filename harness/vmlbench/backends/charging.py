"""The most that an attempt can be billed, and what it was billed."""

from functools import cached_property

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


class Charger:
    def __init__(self, backend: Backend, budget: Budget | None) -> None:
        self._backend, self._budget = backend, budget
        self._spec, self._in_process = backend.model.spec, backend.profile().in_process

    @cached_property
    def price(self) -> Price | None:
        return FREE if self._in_process else self._backend.model.price or self._backend.list_price()

    def most(self, request: Request) -> Charge:
        """Return what the request allows, and as much more as the service was seen to take."""
        prompt, output = self._backend.most_tokens(request)
        seen = self._overrun()
        return self._bound(prompt + seen.input, output + seen.output)

    def charge_reply(self, bill: Bill, request: Request, reply: Reply) -> Reply:
        """Charge what the reply counts for, and return it with its cost where that is known."""
        most = bill.most
        reply = with_unknown_counts(reply, request, most.input, most.output)
        usage, price = reply.usage, self.price
        if reply.tier and not self._backend.model.price:
            price = self._backend.tier_price(reply.tier)
        prompt, output = usage.input + usage.unknown_input, usage.output + usage.unknown_output
        if reply.cost is None and price and (usage.is_known or price == FREE):
            reply = structs.replace(reply, cost=price.at(prompt).cost(usage))
        cost = reply.cost
        if cost is None:
            cost = self._overrun().markup * price.at(prompt).cost(usage) if price else most.cost
        bill.charge = Charge(1, cost, prompt, output)
        self._learn(bill, request, usage)
        return reply

    def charge_failure(self, bill: Bill, request: Request, error: BaseException) -> None:
        if self._in_process:
            return
        if not isinstance(error, ServiceError):
            bill.charge = bill.most
        elif isinstance(error.paid_for, Reply):
            self.charge_reply(bill, request, error.paid_for)
        elif isinstance(error, FilteredError) and not error.of_output:
            bill.charge = self._bound(bill.most.input, 0)  # Azure bills a prompt that it has read.
        elif error.may_be_billed:
            bill.charge = bill.most

    def _overrun(self) -> Overrun:
        return self._budget.ledger.overrun(self._spec) if self._budget else Overrun()

    def _learn(self, bill: Bill, request: Request, usage: Usage) -> None:
        """Have later attempts allow for twice what this one took beyond its request."""
        if not (self._budget and self.price) or self.price == FREE:
            return
        charge, seen = bill.charge, self._overrun()
        listed = self.price.at(charge.input).cost(usage)
        markup = charge.cost / listed if listed else 1
        prompt, output = self._backend.most_tokens(request)
        prompt, output = usage.input - prompt, usage.output - output
        if prompt > seen.input or output > seen.output or markup > seen.markup * (1 + 1e-9):
            # Thinking that the cap doesn't bound can be of any length next time.
            output = max(2 * output, REASONING_ROOM) if output > 0 else 0
            prompt = max(2 * prompt, 0)
            self._budget.note(Overrun(bill.caller.run, self._spec, markup, prompt, output))

    def _bound(self, prompt: int, output: int) -> Charge:
        cost = self.price.at(prompt).most(prompt, output) if self.price else 0
        return Charge(1, cost * self._overrun().markup, prompt, output)
