"""Live progress on standard error: runs, calls, tokens, time left and what is being learned."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Reply, Usage
from vmlbench.events import Event
from vmlbench.reporting.text import counted
from vmlbench.runner.estimate import dollars
from vmlbench.runner.job import Job
from vmlbench.runner.learning_view import MOST_LINES, LearningView
from vmlbench.runner.notebook_lines import notebook_lines
from vmlbench.runner.notices import say
from vmlbench.store.records import Loss

LOG_SECONDS = 30  # Between lines, where there is no terminal.
FEWEST_REPLIES = 10  # From which the time left is told.
NOTEBOOK_WIDTH = 100
# For a terminal whose encoding lacks them.
_ASCII = str.maketrans("·→…▁▂▃▄▅▆▇█", "|>~_.,-=+*#")


class Progress:
    def __init__(self, jobs: Sequence[Job], console: Console) -> None:
        self.console = console
        self.calls = 0
        self.usage = Usage()
        self.cost: float | None = 0.0
        self.lost = Loss()
        self.left_out: defaultdict[str, set[str]] = defaultdict(set)  # Settings, by model.
        self.learning = LearningView(jobs)
        self._open = {job for job in jobs if not job.skip_reason}
        self._runs, self._done = len(self._open), 0
        self._told: set[str] = set()
        self._started = self._logged = self._first_reply = time.monotonic()

    def called(self, gateway: Gateway, reply: Reply) -> None:
        if not self.calls:  # The wait for it may have gone into loading a model.
            self._first_reply = time.monotonic()
        self.calls += 1
        self.usage += reply.usage
        self.cost = None if self.cost is None or reply.cost is None else self.cost + reply.cost
        self.left_out[gateway.model.spec].update(reply.left_out)
        self._log()

    def take(self, event: Event) -> None:
        self.learning.take(event)
        self._log()

    def _log(self) -> None:
        if time.monotonic() - self._logged > LOG_SECONDS and not self._is_live:
            self._logged = time.monotonic()
            say(self.console, self.line())

    @property
    def _is_live(self) -> bool:
        console = self.console  # FORCE_COLOR makes Rich take a pipe for a terminal.
        return console.is_jupyter or (console.is_interactive and console.file.isatty())

    def ended(self, job: Job) -> None:
        """Count a run. A stopped model is told of at once, as the others may go on for hours."""
        self._open.discard(job)
        self._done += job.is_complete
        self._log()
        for gateway in job.gateways.values():
            spec = gateway.model.spec
            others = (each for other in self._open for each in other.gateways.values())
            if gateway.stop_reason and spec not in self._told:
                self._told.add(spec)
                if any(not other.stop_reason for other in others):
                    message = f"{spec} has stopped, and the others go on. {gateway.stop_reason}"
                    say(self.console, message, "red")

    @property
    def calls_left(self) -> int:
        return sum(job.calls_left for job in self._open.copy())  # The display has its own thread.

    def line(self) -> str:
        elapsed, left = time.monotonic() - self._started, self.calls_left
        tokens = f"{self.usage.input:,} tokens in, {self.usage.output:,} out"
        if not self.usage.is_known:
            tokens = "tokens and cost unknown" if self.cost is None else "tokens unknown"
        cost = None if self.cost is None or self.lost.cost is None else self.cost + self.lost.cost
        parts = [
            f"{self._done}/{self._runs} runs",
            *([counted(self.learning.trials, "trial")] if self.learning.trials else []),
            *([f"{self.calls:,}/{self.calls + left:,} calls", tokens] if self.calls + left else []),
            *([dollars(cost)] if cost else []),
            str(timedelta(seconds=round(elapsed))),
        ]
        if left and self.calls >= FEWEST_REPLIES:
            each = (time.monotonic() - self._first_reply) / (self.calls - 1)
            parts.append(f"{timedelta(seconds=round(each * left))} left")
        return " · ".join(parts)

    def _for_terminal(self) -> RenderableType:
        console, row = self.console, Table.grid(padding=(0, 1))
        calls = self.calls + self.calls_left
        bar = ProgressBar(calls or self._runs or 1, self.calls if calls else self._done, 12)
        row.add_row(bar, self._encodable(Text(self.line())))
        # What scrolls off the screen could not be erased.
        height = console.height - len(console.render_lines(row)) - 1
        lines = self.learning.lines(console, console.width, height)
        return Group(row, *map(self._encodable, lines))

    def _encodable(self, line: Text) -> Text:
        """Python would spell out what the encoding lacks, which makes the line longer."""
        if self.console.options.ascii_only:
            encoding = self.console.encoding
            line.plain = line.plain.translate(_ASCII).encode(encoding, "replace").decode(encoding)
        return line

    def _for_notebook(self) -> str:
        lines = self.learning.lines(self.console, NOTEBOOK_WIDTH, MOST_LINES)
        return "\n".join([self.line(), *(line.plain for line in lines)])

    @contextmanager
    def showing(self) -> Iterator[None]:
        live: AbstractContextManager[object] = nullcontext()
        if self._is_live and not self.console.quiet:
            bar = Live(console=self.console, get_renderable=self._for_terminal, transient=True)
            live = notebook_lines(self._for_notebook) if self.console.is_jupyter else bar
        with live:
            yield
        if self.calls or self.lost.calls:
            say(self.console, self.line())
        if self.lost.calls:
            lost = f"{counted(self.lost.calls, 'attempt')} left no reply, and may have been billed"
            share = f" The cost includes the most that this can be, {dollars(self.lost.cost)}."
            say(self.console, f"{lost}.{share if self.lost.cost else ''}")
