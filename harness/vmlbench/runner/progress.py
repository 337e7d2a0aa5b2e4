"""Live progress on standard error: runs, calls, tokens and time left."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from vmlbench.chat import Reply, Usage
from vmlbench.runner.plan import PlannedRun
from vmlbench.store.journal import Journal

LOG_SECONDS = 30  # Between lines, where there is no terminal.


class Progress:
    def __init__(self, runs: Sequence[PlannedRun], console: Console) -> None:
        self.console = console
        self.runs = len(runs)
        self.calls = 0
        self.usage = Usage()
        self.faults: Counter[str] = Counter()  # Runs left incomplete, by reason.
        self._left = {run.manifest.id: sum(calls.count for calls in run.calls) for run in runs}
        self._started = self._logged = time.monotonic()

    def resumed(self, run: PlannedRun, journal: Journal) -> None:
        self._left[run.manifest.id] -= sum(entry.reply is not None for entry in journal)

    def called(self, run: PlannedRun, reply: Reply) -> None:
        self._left[run.manifest.id] -= 1
        self.calls += 1
        self.usage += reply.usage
        if not self.console.is_terminal and time.monotonic() - self._logged > LOG_SECONDS:
            self._logged = time.monotonic()
            self.console.print(self.line(), soft_wrap=True)

    def failed(self, run: PlannedRun, reason: str) -> None:
        self.faults[reason] += 1

    def finished(self, run: PlannedRun) -> None:
        del self._left[run.manifest.id]

    @property
    def calls_left(self) -> int:
        return sum(max(left, 0) for left in list(self._left.values()))

    def line(self) -> str:
        elapsed, left = time.monotonic() - self._started, self.calls_left
        done = self.runs - len(self._left) - self.faults.total()
        parts = [
            f"{done}/{self.runs} runs",
            f"{self.calls:,}/{self.calls + left:,} calls",
            f"{self.usage.input:,} tokens in, {self.usage.output:,} out",
            str(timedelta(seconds=round(elapsed))),
        ]
        if left and self.calls:
            parts.append(f"{timedelta(seconds=round(elapsed * left / self.calls))} left")
        return " · ".join(parts)

    def _bar(self) -> RenderableType:
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(self.calls + self.calls_left or 1, self.calls, 12), self.line())
        return row

    @contextmanager
    def showing(self) -> Iterator[None]:
        with Live(console=self.console, get_renderable=self._bar, transient=True):
            yield
        if self.calls:
            self.console.print(self.line(), soft_wrap=True)
