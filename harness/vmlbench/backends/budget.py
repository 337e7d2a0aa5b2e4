"""Caps on money and calls. They read the ledger, so they hold over starts and processes."""

import asyncio
import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

from vmlbench.errors import ServiceError
from vmlbench.store.files import WriteError
from vmlbench.store.ledger import Ledger, Line, Posting
from vmlbench.store.records import Charge

POLL_SECONDS = 0.02  # While calls wait for what another process may hand back.


class BudgetError(ServiceError):
    """One more call could pass a cap."""


@dataclass
class Caller:
    """What calls are charged to."""

    run: str = ""
    role: str = ""
    closed: str = ""  # Why no more of them are to be sent.


@dataclass
class Bill:
    """One attempt. It is settled at the end of its `with` block, at what `charge` then is."""

    budget: "Budget | None"
    caller: Caller
    most: Charge
    charge: Charge = Charge()  # noqa: RUF009

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.budget:
            self.budget.settle(self)


class Budget:
    """All the attempts that start or end in one turn of the event loop share one write."""

    def __init__(
        self,
        ledger: Ledger,
        max_cost: float | None = None,
        max_calls: int | None = None,
        account: str | None = None,
    ) -> None:
        self.ledger, self.account = ledger, account
        self.max_cost = math.inf if max_cost is None else max_cost
        self.max_calls = math.inf if max_calls is None else max_calls
        self.caps_cost = max_cost is not None
        self.caps_anything = self.caps_cost or max_calls is not None
        self.own_cost = 0.0  # Of the attempts that this budget has settled.
        self._held = Charge()  # For our own open attempts.
        self._ended: list[Bill] = []
        self._waiting: deque[tuple[Bill, asyncio.Future[None]]] = deque()
        self._next_write: asyncio.Handle | None = None
        self._members = 0

    @property
    def spent(self) -> Charge:
        """What counts against the caps, but for our own open attempts."""
        return self.ledger.total - self._held

    async def reserve(self, caller: Caller, most: Charge) -> Bill:
        """Write an attempt down once it fits, or raise `BudgetError` once it can't."""
        bill = Bill(self, caller, most)
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.append((bill, turn))
        self._write_soon()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and turn.exception() is None:
                self.settle(bill)
            raise
        return bill

    def settle(self, bill: Bill) -> None:
        self._ended.append(bill)
        self._write_soon()

    def note(self, line: Line) -> None:
        """Add a line at once, since the very next attempt must go by it."""
        with suppress(WriteError), self.turn():  # A reply must not be lost over it.
            self.ledger.add(line)

    @contextmanager
    def turn(self) -> Iterator[Ledger]:
        """Take the ledger, with every attempt that has ended settled."""
        ended, self._ended, ledger = self._ended, [], self.ledger
        for bill in ended:
            self._held -= bill.most
            self.own_cost += bill.charge.cost
        with ledger.turn():
            for bill in ended:
                self._post(bill.caller, bill.charge - bill.most, -1)
            self._watch_account()
            yield ledger

    def _watch_account(self) -> None:
        if self.account:
            members = sum(map(len, self.ledger.members.values()))
            if members != self._members:
                self._members = members
                self.ledger.watch(self.ledger.runs_under(self.account))

    def _post(self, caller: Caller, charge: Charge, opened: int) -> None:
        self.ledger.add(Posting(caller.run, caller.role, charge, self.ledger.payer, opened))

    def _write_soon(self) -> None:
        self._next_write = self._next_write or asyncio.get_running_loop().call_soon(self._write)

    def _write(self) -> None:
        self._next_write = None
        if not (self._ended or self._waiting):
            return
        admitted: list[tuple[Bill, asyncio.Future[None]]] = []
        try:
            with self.turn():
                self._admit(admitted)
        except WriteError as error:
            for _, turn in (*admitted, *self._waiting):
                if not turn.done():
                    turn.set_exception(error)
            self._waiting.clear()
            return
        for bill, turn in admitted:
            self._held += bill.most
            turn.set_result(None)
        if self._waiting and not self._held.calls:
            asyncio.get_running_loop().call_later(POLL_SECONDS, self._write_soon)

    def _admit(self, admitted: list[tuple[Bill, asyncio.Future[None]]]) -> None:
        while self._waiting:
            bill, turn = self._waiting[0]
            total = self.ledger.total + bill.most
            if turn.cancelled():
                pass
            elif total.calls <= self.max_calls and (
                not bill.most.cost or total.cost <= self.max_cost
            ):
                self._post(bill.caller, bill.most, 1)
                admitted.append((bill, turn))
            elif admitted or self._held.calls or self.ledger.others_may_settle():
                return
            else:
                turn.set_exception(BudgetError("One more call could pass the cap."))
            self._waiting.popleft()
