"""A file of JSON lines that several processes append to, each seeing all that the others wrote."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar
from uuid import uuid4

import msgspec
from filelock import lock_descriptor, unlock_descriptor

from vmlbench.store.files import write_all, write_bytes, writing

T = TypeVar("T")

_encoder = msgspec.json.Encoder()


class SharedLog(Generic[T]):
    """Its reader keeps a state: `apply` takes each line into it, and `clear` empties it.

    The first line names the file's edition, by which a reader sees that another has rewritten it.
    """

    def __init__(
        self, path: Path, kind: Any, apply: Callable[[T], None], clear: Callable[[], None]
    ) -> None:
        self.path, self._apply, self._clear = path, apply, clear
        self.length = 0  # In lines.
        self._decoder = msgspec.json.Decoder(kind)
        self._lock_file = path.with_suffix(".lock")
        self._edition, self._size = b"", 0
        self._new: list[T] = []

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Hold the file alone: catch up with the others, and at the end write what was added."""
        with self._locked(), self._caught_up():
            yield

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """A `FileLock` takes the same lock, with ten times the work."""
        with writing(self.path):
            if not self._lock_file.exists():
                self._lock_file.parent.mkdir(parents=True, exist_ok=True)
            with self._lock_file.open("ab", buffering=0) as file:
                lock_descriptor(file.fileno(), poll_interval=0.001)
                try:
                    yield
                finally:
                    unlock_descriptor(file.fileno())

    @contextmanager
    def _caught_up(self) -> Iterator[None]:
        with self.path.open("a+b", buffering=0) as file:
            file.seek(0)
            if not self._edition or file.read(len(self._edition)) != self._edition:
                self._edition, self._size, self.length = b"", 0, 0
                self._clear()
            file.seek(self._size)
            unread = file.read()
            self._read(unread[: unread.rfind(b"\n") + 1])
            if file.tell() != self._size:  # A full disk tore the last line.
                file.truncate(self._size)
            edition, self._edition = self._edition, b""  # So a failure has it read afresh.
            self._new = []
            yield
            content = _encoder.encode_lines(self._new)
            if not edition:
                content = (edition := _new_edition()) + content
            write_all(file, content)
            self._size += len(content)
            self._edition = edition

    def add(self, line: T) -> None:
        """Add a line, during a turn."""
        self._new.append(line)
        self._apply(line)
        self.length += 1

    def rewrite(self, summarize: Callable[[], Sequence[T]]) -> None:
        """Replace all lines by fewer that give the same state."""
        with self._locked():
            with self._caught_up():
                lines = summarize()
            write_bytes(self.path, _new_edition() + _encoder.encode_lines(lines))

    def _read(self, content: bytes) -> None:
        self._size += len(content)
        lines = content.splitlines(keepends=True)
        if lines and not self._edition:
            self._edition = lines.pop(0)
        self.length += len(lines)
        for line in lines:
            with suppress(msgspec.DecodeError):  # A power cut can leave anything at a file's end.
                self._apply(self._decoder.decode(line))


def _new_edition() -> bytes:
    return f'"{uuid4().hex}"\n'.encode()
