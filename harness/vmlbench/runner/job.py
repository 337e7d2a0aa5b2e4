"""A planned run, with how far it has got and what it has cost."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Usage
from vmlbench.errors import StoreError
from vmlbench.runner.plan import PlannedRun
from vmlbench.runner.workspace import Workspace
from vmlbench.store.journal import Entry, Journal
from vmlbench.store.records import Result, Spending, spending_by_role
from vmlbench.store.runs import read_result

REASONING_GUESS = 1000  # Hidden tokens in a call to a model that reasons.


@dataclass(eq=False)
class Job:
    run: PlannedRun
    gateways: dict[str, Gateway]  # By role.
    result: Result = field(default_factory=lambda: Result("incomplete"))
    spent: dict[str, Spending] = field(default_factory=dict)  # Before this command, by role.
    # For each role, its calls and a guess at the tokens of an average one.
    planned: dict[str, tuple[int, Usage]] = field(default_factory=dict)
    answered: Counter[str] = field(default_factory=Counter)  # Of those calls.
    fault: str = ""  # Why this command leaves it unfinished.
    damaged: bool = False
    may_call: asyncio.Event = field(default_factory=asyncio.Event)  # Clear while it is paused.

    @classmethod
    def open(cls, run: PlannedRun, gateways: dict[str, Gateway], workspace: Workspace) -> "Job":
        job, folder = cls(run, gateways), workspace.folder(run)
        try:
            job.refresh(read_result(folder))
            job.spent = job.result.spending
            if not job.is_complete and folder.exists():
                journal = Journal(folder)
                job.count(journal)
                job.spent = spending_by_role(journal)
        except StoreError as error:
            job.fault, job.damaged = str(error), True
        return job

    def refresh(self, result: Result) -> None:
        """Take in the stored result. Tests that it has are kept, though none asks for them now."""
        self.result = result
        if not self.run.tests.issuperset(result.tests):
            self.run = replace(self.run, tests=self.run.tests.union(result.tests))
        self.planned = {} if self.is_complete else self._plan()

    def count(self, entries: Iterable[Entry]) -> None:
        self.answered = Counter(e.role for e in entries if e.reply and e.is_first_attempt)

    @property
    def is_complete(self) -> bool:
        return self.result.status == "complete" and self.run.tests.issubset(self.result.tests)

    @property
    def skip_reason(self) -> str:
        return "" if self.is_complete else self.run.skip_reason

    def _plan(self) -> dict[str, tuple[int, Usage]]:
        planned = {}
        for role, gateway in self.gateways.items():
            kinds = [calls for calls in self.run.calls if calls.role == role]
            count = sum(calls.count for calls in kinds)
            hidden = REASONING_GUESS * gateway.profile.reasons
            read = sum(calls.count * calls.input_tokens for calls in kinds)
            written = sum(calls.count * (calls.output_tokens + hidden) for calls in kinds)
            planned[role] = count, Usage(round(read / (count or 1)), round(written / (count or 1)))
        return planned

    def left(self) -> Iterator[tuple[str, int, Usage]]:
        """Yield each role with its calls still to make, and the tokens of an average one."""
        if self.planned and not (self.skip_reason or self.fault):
            for role, (count, usage) in self.planned.items():
                if count > self.answered[role]:
                    yield role, count - self.answered[role], usage

    @property
    def calls_left(self) -> int:
        return sum(count for _, count, _ in self.left())

    @property
    def cost_so_far(self) -> float:
        """What earlier commands paid. Calls made with no price are priced at today's."""
        total = 0.0
        for role, spending in self.spent.items():
            if spending.cost is not None:
                total += spending.cost
            elif price := self.gateways[role].price:
                total += price.cost(spending.usage)
        return total
