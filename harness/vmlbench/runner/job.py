"""A planned run, with how far it has got and what it has cost."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Usage
from vmlbench.events import RunEnded
from vmlbench.methods.budget import TESTS
from vmlbench.methods.budgeted_run import budget_of
from vmlbench.runner.budgeting import REASONING_GUESS
from vmlbench.runner.plan import PlannedRun
from vmlbench.store.journal import Entry
from vmlbench.store.records import Charge, Result, Spending


@dataclass(eq=False)
class Job:
    run: PlannedRun
    gateways: dict[str, Gateway]  # By role.
    folder: Path
    result: Result = field(default_factory=lambda: Result("incomplete"))
    spent: dict[str, Spending] = field(default_factory=dict)  # Before this command, by role.
    # For each role, its calls and a guess at the tokens of an average one.
    planned: dict[str, tuple[int, Usage]] = field(default_factory=dict)
    answered: Counter[str] = field(default_factory=Counter)  # Of those calls.
    fault: str = ""  # Why this command leaves it unfinished.
    damaged: bool = False
    rescores: bool = False  # Its stored replies are to be read again.
    may_call: asyncio.Event = field(default_factory=asyncio.Event)  # Clear while it is paused.

    def refresh(self, result: Result) -> None:
        """Take in the stored result. Tests that it has are kept, though none asks for them now."""
        self.result = result
        if not self.run.tests.issuperset(result.tests):
            self.run = replace(self.run, tests=self.run.tests.union(result.tests))
        self.planned = {} if self.is_complete else self._plan()

    @property
    def is_complete(self) -> bool:
        has_tests = self.run.tests.issubset(self.result.tests)
        return self.result.status == "complete" and has_tests and not self.rescores

    @property
    def ending(self) -> RunEnded:
        if self.is_complete or not self.fault:
            status, reason = self.result.status, self.result.reason
            return RunEnded(self.run.manifest.id, status, self.result.metrics, reason)
        return RunEnded(self.run.manifest.id, "incomplete", {}, self.fault)

    @property
    def skip_reason(self) -> str:
        return "" if self.is_complete else self.run.skip_reason

    def _plan(self) -> dict[str, tuple[int, Usage]]:
        planned = {}
        for role, gateway in self.gateways.items():
            kinds = [calls for calls in self.run.calls if calls.role == role]
            count = sum(calls.count for calls in kinds)
            hidden = REASONING_GUESS if gateway.profile.reasons else 0
            read = sum(calls.count * calls.input_tokens for calls in kinds)
            written = sum(calls.count * (calls.output_tokens + hidden) for calls in kinds)
            planned[role] = count, Usage(round(read / (count or 1)), round(written / (count or 1)))
        return planned

    def counted(self, entries: Iterable[Entry]) -> Counter[str]:
        """Count, by role, the planned calls among `entries`.

        A budget buys tokens, so under one a call of training counts by its size.
        """
        counts: Any = Counter()
        by_size = self.planned if budget_of(self.run.method) else {}
        for entry in entries:
            if entry.reply and entry.role in by_size and not entry.place.startswith(TESTS):
                size = sum(by_size[entry.role][1].at_most)
                counts[entry.role] += sum(entry.reply.usage.at_most) / (size or 1)
            elif entry.reply and entry.is_first_attempt:
                counts[entry.role] += 1
        return Counter(counts)

    def left(self) -> Iterator[tuple[str, int, Usage]]:
        """Yield each role with its calls still to make, and the tokens of an average one."""
        if self.planned and not (self.skip_reason or self.fault):
            for role, (count, usage) in self.planned.items():
                if count > self.answered[role]:
                    yield role, math.ceil(count - self.answered[role]), usage

    @property
    def calls_left(self) -> int:
        return sum(count for _, count, _ in self.left())

    @property
    def id(self) -> str:
        return self.run.manifest.id

    @property
    def cost_so_far(self) -> float:
        """What earlier commands paid."""
        return sum(self.charge_for(*each).cost for each in self.spent.items())

    def charge_for(self, role: str, spending: Spending) -> Charge:
        """Return what a cap counts it as. Calls made with no price are priced at today's."""
        cost, usage = spending.cost, spending.billed
        if cost is None:
            price = self.gateways[role].price
            cost = price.cost(usage) if price else 0.0
        return Charge(spending.calls + spending.lost.calls, cost, *usage.at_most)
