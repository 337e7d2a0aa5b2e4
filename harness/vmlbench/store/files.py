"""Whole-file JSON that a crash leaves either old or new."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import msgspec

from vmlbench.errors import StoreError

T = TypeVar("T")


class WriteError(StoreError):
    """Nothing more can be kept, so nothing more should be paid for."""


class ReadError(StoreError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.cause} Restore it from a copy, or set its run aside: `vmlbench redo`."


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(
            f"Can't write {path}: {error.strerror}. Mend that and run the command again to resume."
        ) from None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise ReadError(f"Can't read {path}: {cause}.") from None


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file atomically, compressed if its name ends in `.gz`."""
    draft = path.with_name(f".{path.name}.{uuid4().hex[:8]}.draft")  # Two processes may write it.
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(gzip.compress(content, 6, mtime=0) if path.suffix == ".gz" else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def write_all(file: FileIO, content: bytes) -> None:
    """A file with no buffer may take only a part at a time."""
    while content:
        content = content[file.write(content) :]


def read_bytes(path: Path) -> bytes:
    with reading(path):
        content = path.read_bytes()
        if path.suffix == ".gz" and not content:  # gzip would take that for an empty text.
            raise EOFError("the file is empty")
        return gzip.decompress(content) if path.suffix == ".gz" else content


def write_json(path: Path, value: object) -> None:
    write_bytes(path, msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")


def read_json(path: Path, kind: type[T]) -> T:
    with reading(path):
        return msgspec.json.decode(read_bytes(path), type=kind)
