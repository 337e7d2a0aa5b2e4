"""A run's append-only record of all that was costly or might have come out differently."""

import os
import time
from collections import deque
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from vmlbench.chat import Record, Reply
from vmlbench.errors import StoreError
from vmlbench.store.files import read_bytes, reading, write_all, write_bytes, writing
from vmlbench.support.hashing import digest


class Entry(Record, frozen=True):
    """One call or computation, as the journal keeps it."""

    place: str  # Such as `train/3/7/0`: phase, step, example, attempt.
    request: str  # The digest of the request, or of a computation's inputs.
    value: Any = None  # What was read from the reply, or computed.
    role: str = ""
    reply: Reply | None = None
    failure: str = ""  # Why there is no value: `unreadable`, `truncated` or `refused`.
    clock: float = 0.0  # Seconds that the run had been going, over all its starts.
    check: str = ""
    explanation: str = ""  # Of the failure, in the reader's words.
    answer: str | None = None  # The reply without its thinking or its echo, where it has either.

    @property
    def is_first_attempt(self) -> bool:
        return self.place.rpartition("/")[2] == "0"

    @property
    def checksum(self) -> str:
        return digest(structs.replace(self, check=""))


_decoder = msgspec.json.Decoder(Entry)
# The digests of the latest contents whose entries were checked. A run opens its journal often.
_checked: deque[bytes] = deque(maxlen=8)


class Journal:
    """Entries by place. They go to `journal.jsonl`, which `compress` folds into its `.gz`."""

    def __init__(self, folder: Path) -> None:
        self._open_file = folder / "journal.jsonl"
        self._compressed_file = folder / "journal.jsonl.gz"
        compressed = _whole_lines(self._compressed_file)
        recent = _whole_lines(self._open_file)
        self._size = len(recent)
        self._entries = {
            entry.place: entry
            for path, lines in ((self._compressed_file, compressed), (self._open_file, recent))
            for entry in _decode(path, lines)
        }
        self._started = time.monotonic() - self.seconds

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    @property
    def seconds(self) -> float:
        return max((entry.clock for entry in self), default=0.0)

    def get(self, place: str) -> Entry | None:
        return self._entries.get(place)

    def append(self, entry: Entry) -> None:
        entry = structs.replace(entry, clock=round(time.monotonic() - self._started, 3))
        entry = structs.replace(entry, check=entry.checksum)
        self._write(msgspec.json.encode(entry) + b"\n")
        self._entries[entry.place] = entry

    def _write(self, line: bytes) -> None:
        with writing(self._open_file), self._open_file.open("ab", buffering=0) as file:
            if file.tell() != self._size:  # A kill or a full disk tore the last line.
                os.ftruncate(file.fileno(), self._size)
            write_all(file, line)
        self._size += len(line)

    def compress(self) -> None:
        if self._open_file.exists():
            write_bytes(self._compressed_file, msgspec.json.Encoder().encode_lines(self))
            with writing(self._open_file):
                self._open_file.unlink()
            self._size = 0


def _whole_lines(path: Path) -> bytes:
    content = read_bytes(path) if path.exists() else b""
    return content[: content.rfind(b"\n") + 1]


def _decode(path: Path, lines: bytes) -> list[Entry]:
    with reading(path):
        entries = _decoder.decode_lines(lines)
    if (content := sha256(lines).digest()) in _checked:
        return entries
    for entry in entries:
        if entry.check != entry.checksum:
            raise StoreError(
                f"{path}: the entry at {entry.place} was changed after it was written. "
                "Restore the file from a copy, or set the run aside with `vmlbench redo`."
            )
    _checked.append(content)
    return entries
