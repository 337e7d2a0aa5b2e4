"""The course of a run, as the viewer draws it: plain data, and the journal's calls in it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from vmlbench.chat import Record
from vmlbench.store.journal import Entry

FAILURES = {"truncated": "cut off", "overflow": "overflowed"}  # In the tables' words.


class Call(Record, frozen=True):
    place: str
    text: str
    role: str = ""  # Empty for a computed value.
    thinking: str = ""
    failure: str = ""
    explanation: str = ""


class Row(Record, frozen=True):
    cells: Sequence[str]
    calls: Sequence[Call] = ()
    mark: Literal["", "best", "wrong"] = ""


class Part(Record, frozen=True):
    """A step, a test or another stretch of a run."""

    key: str  # Names it in the address. Its rows are `KEY.1`, `KEY.2` and so on.
    title: str
    summary: str = ""
    fault: str = ""  # Beside the summary, in red.
    description: str | None = None  # Shown as a diff from the last one.
    texts: Sequence[tuple[str, str]] = ()
    replies: Sequence[Call] = ()  # In plain view.
    caption: str = ""  # Of the rows.
    columns: Sequence[str] = ()
    rows: Sequence[Row] = ()
    folded: Sequence[tuple[str, Sequence[Call]]] = ()  # More calls, each group with its title.
    is_open: bool = False


class Series(Record, frozen=True):
    name: str
    style: Literal["line", "points", "stairs"]
    points: Sequence[tuple[int, float | None, str]]  # x, y and the key of its part or row.


class Chart(Record, frozen=True):
    title: str
    x_label: str
    series: Sequence[Series]
    log: bool = False
    percent: bool = False


class Course(Record, frozen=True):
    parts: Sequence[Part] = ()
    outcome: tuple[str, str] | None = None  # What the run ended with, under a title.
    chart: Chart | None = None


class Calls:
    """A journal's entries. Each is taken once, so that what is left can be shown at the end."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._left = {entry.place: entry for entry in sorted(entries, key=_natural_order)}
        self._under = defaultdict(list)
        for place in self._left:
            parts = place.split("/")
            for length in range(1, len(parts) + 1):
                self._under["/".join(parts[:length])].append(place)

    def take(self, *prefixes: str, replies_only: bool = False) -> list[Call]:
        places = (place for prefix in prefixes for place in self._under.get(prefix, ()))
        found = [self._left[place] for place in places if place in self._left]
        if replies_only and not any(entry.reply for entry in found):
            return []
        return [_call(self._left.pop(entry.place)) for entry in found]

    def rest(self) -> list[Call]:
        return self.take(*dict.fromkeys(place.partition("/")[0] for place in self._left))


def _call(entry: Entry) -> Call:
    if not (reply := entry.reply):
        return Call(entry.place, msgspec.json.encode(entry.value).decode())
    lines = [reply.text, *(f"{tool.name}({tool.arguments})" for tool in reply.tool_calls)]
    lines += [
        reply.refusal,
        "" if reply.logprob is None else f"log-probability {reply.logprob:.4g}",
    ]
    text, failure = "\n".join(filter(None, lines)), FAILURES.get(entry.failure, entry.failure)
    return Call(entry.place, text, entry.role, reply.reasoning, failure, entry.explanation)


def _natural_order(entry: Entry) -> list[str]:
    """A journal is in the order of arrival. Here 2 comes before 10."""
    return [part.zfill(8) for part in entry.place.split("/")]
