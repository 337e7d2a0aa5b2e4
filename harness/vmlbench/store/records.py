"""What a run was, and how it came out."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from math import fsum
from operator import add, sub
from typing import Any, Literal, Self

from msgspec import Struct, convert
from msgspec.structs import astuple

from vmlbench.chat import Record, Usage
from vmlbench.store.journal import Entry
from vmlbench.support.hashing import digest

FORMAT = 2
LOST = "lost/"  # The places of the entries that hold a `Loss`.
Status = Literal["complete", "incomplete", "skipped", "damaged"]  # The last is never stored.


class ModelRecord(Record, frozen=True):
    spec: str
    label: str
    identity: dict[str, Any]  # Backend, name, revision, deployment and settings.
    price: dict[str, float] = {}  # noqa: RUF012  # That its user had stated, if any.

    def with_precision(self, name: str) -> str:
        """Follow one of its names with the precision that it ran in, if it has one on record."""
        precision = self.identity.get("precision")
        return f"{name} ({precision})" if precision else name

    @property
    def title(self) -> str:
        """What tables call it."""
        return self.with_precision(self.label)

    @property
    def names(self) -> set[str]:
        """All that a user may call it."""
        return {self.spec, self.label, self.title, self.with_precision(self.spec)}


class Manifest(Record, frozen=True):
    format: int
    id: str
    setup: str  # The same for runs that differ in their seed alone.
    task: str
    method: str
    seed: int
    models: dict[str, ModelRecord]  # By role.
    variant: dict[str, Any]  # The settings that depart from the task's protocol.
    settings: dict[str, Any]
    data: dict[str, str]  # Digests.
    templates: dict[str, str]
    created: str
    vmlbench: str
    # Format 1 has neither. Its methods were all at version 1, and its framing is unknown.
    version: int = 1  # The method's.
    framing: dict[str, str] = {}  # noqa: RUF012


class Charge(Struct, frozen=True, array_like=True):
    """Attempts as a cap counts them: what is not known, at its most."""

    calls: int = 0
    cost: float = 0.0  # 0 where there is no price.
    input: int = 0
    output: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, astuple(self), astuple(other)))

    def __sub__(self, other: Self) -> Self:
        return type(self)(*map(sub, astuple(self), astuple(other)))

    def beyond(self, other: Self) -> Self:
        return type(self)(*(max(0, round(part, 10)) for part in astuple(self - other)))


class Loss(Record, frozen=True):
    """Attempts that may have been billed and left no reply. What is not known is at its most."""

    calls: int = 0
    cost: float | None = 0.0
    input: int = 0
    output: int = 0

    def __add__(self, other: Self) -> Self:
        pairs = zip(astuple(self), astuple(other), strict=True)
        sums: list[Any] = [None if None in pair else sum(pair) for pair in pairs]
        return type(self)(*sums)


class Spending(Record, frozen=True):
    """The calls of one role, over all of a run's starts."""

    calls: int
    usage: Usage
    cost: float | None  # With what was lost. None where the cost of any call is unknown.
    failures: dict[str, int]  # Replies that gave no value, by kind.
    refusals: dict[str, int]  # By category.
    versions: list[str]
    left_out: list[str]
    seconds: float | None = None  # Of all the calls, added up. None where any is unknown.
    lost: Loss = Loss()

    @property
    def billed(self) -> Usage:
        """Its usage, with that of the lost attempts."""
        return self.usage + Usage(unknown_input=self.lost.input, unknown_output=self.lost.output)

    @property
    def has_counts(self) -> bool:
        """Tell whether all its tokens were reported. In format 1, unreported ones are just 0."""
        return self.usage.is_known and self.usage.input > 0

    @classmethod
    def of(cls, entries: list[Entry]) -> Self:
        replies = [entry.reply for entry in entries if entry.reply]
        lost = sum((convert(entry.value, Loss) for entry in entries if not entry.reply), Loss())
        costs = [reply.cost for reply in replies] + [lost.cost]
        times = [reply.seconds for reply in replies if reply.seconds is not None]
        return cls(
            calls=len(replies),
            usage=Usage.total(reply.usage for reply in replies),
            cost=None if None in costs else sum(filter(None, costs), 0.0),
            failures=_count(entry.failure for entry in entries),
            refusals=_count(reply.refusal for reply in replies),
            versions=list(_count(reply.version for reply in replies)),
            left_out=list(_count(name for reply in replies for name in reply.left_out)),
            seconds=round(fsum(times), 4) if len(times) == len(replies) else None,
            lost=lost,
        )


class Result(Record, frozen=True):
    status: Status
    reason: str = ""  # Why the run isn't complete, or why a metric is null.
    metrics: dict[str, float | None] = {}  # noqa: RUF012
    tests: tuple[str, ...] = ()
    spending: dict[str, Spending] = {}  # noqa: RUF012
    seconds: float = 0.0


class Checksums(Record, frozen=True):
    """What a run held when it became complete. It shows a change even where no replay can."""

    files: dict[str, str]  # The digest of each file's JSON.
    entries: dict[str, str]  # The checksum of each entry of the journal, by place.


def spending_by_role(entries: Iterable[Entry]) -> dict[str, Spending]:
    calls = [entry for entry in entries if entry.role]
    roles = sorted({entry.role for entry in calls})
    return {role: Spending.of([entry for entry in calls if entry.role == role]) for role in roles}


def settings_label(settings: Mapping[str, Any]) -> str:
    """Write settings on one line. A long value is shown by the start of its digest."""

    def pair(key: str) -> str:
        value = settings[key]
        text = value if isinstance(value, str) else json.dumps(value)
        return (
            f"{key}={text}"
            if len(text.encode(errors="replace")) <= 24
            else f"{key}=#{digest(value)[:6]}"
        )

    return ", ".join(map(pair, sorted(settings)))


def models_label(labels: Mapping[str, str]) -> str:
    """Name a run's models, from a name for each role."""
    if len(set(labels.values())) > 1:
        return " + ".join(f"{labels[role]} ({role})" for role in sorted(labels))
    return next(iter(labels.values()), "")


def _count(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(filter(None, names)).items()))
