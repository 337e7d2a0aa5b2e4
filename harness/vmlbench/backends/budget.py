"""Caps on money and calls that hold whatever is in flight."""

import asyncio
import math
from collections import deque
from typing import Self

from vmlbench.errors import ServiceError


class BudgetError(ServiceError):
    """One more call could pass a cap."""


class Bill:
    """One attempt's reservation. It ends with its `with` block, at no cost unless charged."""

    def __init__(self, budget: "Budget | None" = None, most: float = 0) -> None:
        self._budget, self._most = budget, most
        self._cost: float | None = None

    def charge(self, cost: float | None) -> None:
        """Record a call. One of unknown cost is charged the most that it can have cost."""
        self._cost = self._most if cost is None else cost

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._budget:
            self._budget.settle(self._most, self._cost)


class Budget:
    """Each attempt sets aside the most that it can cost, and hands back what it didn't."""

    def __init__(self, max_cost: float | None = None, max_calls: int | None = None) -> None:
        self.max_cost = math.inf if max_cost is None else max_cost
        self.max_calls = math.inf if max_calls is None else max_calls
        self.caps_cost = max_cost is not None
        self.caps_anything = self.caps_cost or max_calls is not None
        self.cost = 0.0
        self.calls = 0
        self._held_cost = 0.0
        self._held_calls = 0
        self._waiting: deque[tuple[float, asyncio.Future[None]]] = deque()

    async def reserve(self, most: float) -> Bill:
        """Wait until a call fits, or raise `BudgetError` once it can't."""
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.append((most, turn))
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and turn.exception() is None:
                self.settle(most, None)
            raise
        return Bill(self, most)

    def settle(self, most: float, cost: float | None) -> None:
        """End a reservation. `cost` is None if the service certainly billed nothing."""
        self._held_calls -= 1
        self._held_cost = self._held_cost - most if self._held_calls else 0.0
        if cost is not None:
            self.cost += cost
            self.calls += 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting:
            most, turn = self._waiting[0]
            if turn.cancelled():
                pass
            elif self.calls >= self.max_calls:
                turn.set_exception(BudgetError(f"Reached --max-calls {self.max_calls}."))
            elif most and self.cost + most > self.max_cost:
                turn.set_exception(BudgetError(f"Reached --max-cost {self.max_cost:g}."))
            elif self.calls + self._held_calls >= self.max_calls or (
                most and self.cost + self._held_cost + most > self.max_cost
            ):
                return
            else:
                self._held_calls += 1
                self._held_cost += most
                turn.set_result(None)
            self._waiting.popleft()
