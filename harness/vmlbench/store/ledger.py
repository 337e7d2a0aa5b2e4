"""What every run in a results folder may have been billed, as all processes see it.

An attempt is posted before it is sent, at the most that it can cost, and the difference when its
usage is known. So one that is never settled stays at its most.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout
from msgspec import Struct

from vmlbench.store.files import writing
from vmlbench.store.records import Charge
from vmlbench.store.shared_log import SharedLog

SPARE_LINES = 5_000  # That the file may have beyond its summary, before that replaces it.


class Posting(Struct, frozen=True, array_like=True, tag="charge"):
    run: str
    role: str
    charge: Charge
    payer: str = ""
    opened: int = 0  # 1 as an attempt is sent, and -1 as it is settled.


class Overrun(Struct, frozen=True, array_like=True, tag="overrun"):
    """How far a service has billed beyond what a request allowed."""

    run: str = ""
    model: str = ""
    markup: float = 1.0  # On its price.
    input: int = 0  # Tokens.
    output: int = 0


class Member(Struct, frozen=True, array_like=True, tag="member"):
    """A run that was made under an account's cap."""

    account: str
    run: str


class Unasked(Struct, frozen=True, array_like=True, tag="unasked"):
    """Dollars that an account spends with no cap and no question."""

    account: str
    cost: float
    agreed: bool = False  # The user has said yes, and isn't asked again.


Line = Posting | Overrun | Member | Unasked


class Ledger:
    """It is current, and may be added to, during a `turn`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._log = SharedLog[Line](folder / "ledger.jsonl", Line, self._apply, self._clear)
        self.add = self._log.add
        self.payer = ""
        self.total = Charge()  # Of the watched runs.
        self._watched: set[str] = set()
        self._clear()

    @property
    def exists(self) -> bool:
        return self._log.path.exists()

    @contextmanager
    def turn(self) -> Iterator[None]:
        summary_lines = 4 * len(self.runs) + len(self._notes) + len(self.unasked)
        if self._log.length > summary_lines + SPARE_LINES:
            self._log.rewrite(self._summary)
        with self._log.turn():
            yield

    @contextmanager
    def paying(self) -> Iterator[None]:
        """Hold a lock by which the others know that our open attempts may yet be settled."""
        self.payer = uuid4().hex[:12]
        with writing(self._folder):
            lock = self._lock_of(self.payer)
            lock.acquire()
        try:
            yield
        finally:
            _remove(lock)

    def watch(self, runs: Iterable[str]) -> None:
        """Count these runs in `total`."""
        for run in set(runs) - self._watched:
            self._watched.add(run)
            self.total = sum(self.runs.get(run, {}).values(), self.total)

    def runs_under(self, account: str) -> set[str]:
        """Return an account's runs, with those of every account that has one of them.

        So a program that is started again, with a new account, finds what it spent before.
        """
        runs = self.members.get(account, set())
        while more := [own for own in self.members.values() if own & runs and not own <= runs]:
            runs = runs.union(*more)
        return runs

    def overrun(self, model: str) -> Overrun:
        seen = [o for o in self._overruns if o.model == model and o.run in self._watched]
        if not seen:
            return Overrun()
        markup = max(each.markup for each in seen)
        return Overrun("", model, markup, max(o.input for o in seen), max(o.output for o in seen))

    def others_may_settle(self) -> bool:
        """Tell whether another process, still alive, has an attempt open in a watched run."""
        payers = {payer for payer, run in self._open if run in self._watched}
        return any(map(self._is_alive, payers - {self.payer}))

    def _is_alive(self, payer: str) -> bool:
        lock = self._lock_of(payer)
        try:
            lock.acquire()
        except Timeout:
            return True
        _remove(lock)
        return False

    def _lock_of(self, payer: str) -> FileLock:
        return FileLock(self._folder / f"payer-{payer}.lock", blocking=False, thread_local=False)

    def _clear(self) -> None:
        self.total = Charge()
        self.runs: defaultdict[str, dict[str, Charge]] = defaultdict(dict)  # By role.
        self.members: defaultdict[str, set[str]] = defaultdict(set)
        self.unasked: dict[str, Unasked] = {}
        self._open: Counter[tuple[str, str]] = Counter()  # Attempts, by payer and run.
        self._overruns: list[Overrun] = []
        self._notes: list[Line] = []  # The lines that a summary keeps as they are.

    def _apply(self, line: Line) -> None:
        match line:
            case Posting(run, role, charge, payer, opened):
                self.runs[run][role] = self.runs[run].get(role, Charge()) + charge
                if run in self._watched:
                    self.total += charge
                self._open[payer, run] += opened
                if not self._open[payer, run]:
                    del self._open[payer, run]
            case Unasked(account, cost, agreed):
                was = self.unasked.get(account, Unasked(account, 0))
                self.unasked[account] = Unasked(account, was.cost + cost, was.agreed or agreed)
            case Member(account, run):
                self.members[account].add(run)
                self._notes.append(line)
            case Overrun():
                self._overruns.append(line)
                self._notes.append(line)

    def _summary(self) -> list[Line]:
        totals = [Posting(run, *each) for run, own in self.runs.items() for each in own.items()]
        still_open = [
            Posting(run, next(iter(self.runs[run])), Charge(), payer, count)
            for (payer, run), count in self._open.items()
            if self._is_alive(payer)
        ]
        return [*totals, *still_open, *self.unasked.values(), *self._notes]


def _remove(lock: FileLock) -> None:
    lock.release()
    with suppress(OSError):  # Windows keeps a file that another process has open.
        Path(lock.lock_file).unlink()
