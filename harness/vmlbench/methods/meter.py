"""The context that holds any method to its budget.

A description counts only if all the training calls before it add up to no more than the budget.
That sum doesn't depend on the order in which replies arrive, so neither does the run's result.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn

import msgspec
from msgspec import structs

from vmlbench.chat import Record, Request
from vmlbench.context import RESCORED, Context, Reader
from vmlbench.methods.budget import TESTS, Billing, BudgetSpent, Rates, TrainingBudget
from vmlbench.methods.trace import Held
from vmlbench.store.journal import Entry


class _Tally:
    """Adds up whole tokens, so that no rounding depends on the order of the calls."""

    def __init__(self, budget: TrainingBudget, rates: Rates) -> None:
        self._budget, self._rates = budget, rates
        self.places: dict[str, None] = {}
        self._tokens: dict[str, tuple[int, int]] = {}

    def add(self, entry: Entry | None) -> None:
        if entry and entry.reply and entry.place not in self.places:
            self.places[entry.place] = None
            read, written = self._tokens.get(entry.role, (0, 0))
            more = entry.reply.usage.at_most
            self._tokens[entry.role] = read + more[0], written + more[1]

    @property
    def amount(self) -> float:
        by_role = sorted(self._tokens.items())
        return sum(self._budget.amount(self._rates, role, *counts) for role, counts in by_role)


class _Computed(Record, frozen=True):
    """A recorded value, with what its computation did to the budget. A replay skips that."""

    value: Any
    was_cut: bool
    has_ended: bool
    places: list[str]
    held: list[Held]


class Meter(Context[Any]):
    """Raises `BudgetSpent` from a training call or the end of a step, once the budget is gone."""

    def __init__(self, context: Context[Any], budget: TrainingBudget, billing: Billing) -> None:
        vars(self).update(vars(context))
        self._inner, self._budget, self._billing = context, budget, billing
        self.held: list[Held] = []
        self.has_ended = False  # The method has been told so.
        self._asked = _Tally(budget, billing.rates)
        # A resumed run may come to a new call before it has come to all its stored ones.
        self._paid = _Tally(budget, billing.rates)
        if not (self.rescoring or self.journal.get(RESCORED)):
            for entry in self.journal:
                self._paid.add(None if entry.place.startswith(TESTS) else entry)
        self._settled: float = 0  # What was spent when the last step ended.
        self._in_flight: dict[str, float] = {}  # The most that each call can take.
        self._turn, self._landed = asyncio.Lock(), asyncio.Event()

    @property
    def spent(self) -> float:
        return self._asked.amount

    async def ask(self, role: str, place: str, request: Request, read: Reader) -> Entry:
        if place.startswith(TESTS):
            return await self._inner.ask(role, place, request, read)
        if not self._is_stored(place, request):
            await self._admit(role, place, request)
        try:
            entry = await self._inner.ask(role, place, request, read)
            self._count(entry)
            return entry
        finally:
            self._in_flight.pop(place, None)
            self._landed.set()

    async def record(
        self, place: str, inputs: object, compute: Callable[[], Awaitable[Any]]
    ) -> Any:
        if place.startswith(TESTS):
            return await self._inner.record(place, inputs, compute)
        asked, held = len(self._asked.places), len(self.held)

        async def metered() -> _Computed:
            value, was_cut = None, False
            try:
                value = await compute()
            except BudgetSpent:
                was_cut = True
            places = sorted([*self._asked.places][asked:])
            return _Computed(value, was_cut, self.has_ended, places, self.held[held:])

        computed = msgspec.convert(await self._inner.record(place, inputs, metered), _Computed)
        for each in computed.places:
            self._count(self.journal.get(each))
        self.held[held : held + len(computed.held)] = computed.held
        self.has_ended |= computed.has_ended
        if computed.was_cut:
            raise BudgetSpent
        return computed.value

    def step_ended(self, step: int, score: float | None) -> None:
        self._settle()
        super().step_ended(step, score)

    def description_changed(self, step: int, description: str) -> None:
        self._settle()
        self.held.append(Held(description, self.spent))
        super().description_changed(step, description)

    async def all_landed(self) -> None:
        """Wait for the calls that a method left in flight. They are paid for."""
        while self._in_flight:
            await self._next_landing()

    def _is_stored(self, place: str, request: Request) -> bool:
        if (stored := self.journal.get(place)) and self.rescoring:
            return stored.request == structs.replace(request, seed=self.seed_at(place)).digest
        return bool(stored)

    async def _admit(self, role: str, place: str, request: Request) -> None:
        """Let a call go once it is certain that those before it leave some of the budget."""
        limit = self._budget.limit
        # A replay meets the calls in another order, so the journal says where they ended.
        ending = f"budget/end/{self._settled}"
        await asyncio.sleep(0)  # The stored calls beside it are counted first.
        async with self._turn:
            while self._in_flight and self._paid.amount + sum(self._in_flight.values()) >= limit:
                await self._next_landing()
            if self.journal.get(ending) and not self.rescoring:
                self._end()
            if self._paid.amount >= limit:
                if not self.journal.get(ending):
                    self.journal.append(Entry(ending, ""))
                self._end()
            most = self._billing.most_tokens(role, request)
            self._in_flight[place] = self._budget.amount(self._billing.rates, role, *most)

    async def _next_landing(self) -> None:
        self._landed.clear()
        await self._landed.wait()

    def _count(self, entry: Entry | None) -> None:
        self._asked.add(entry)
        self._paid.add(entry)

    def _settle(self) -> None:
        if self.has_ended or self.spent > self._budget.limit:
            self._end()
        self._settled = self.spent

    def _end(self) -> NoReturn:
        self.has_ended = True
        raise BudgetSpent
