"""Text files, packed or not, read a line at a time."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import IO, Any

from vmlbench.errors import UsageError


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise UsageError(f"It holds {len(names)} files. Unpack it, and name the table.")
        return archive.open(names[0])


UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    unpack = UNPACKERS.get(path.suffix.lower())
    try:
        with unpack(path) if unpack else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise UsageError(f"Can't read it: {getattr(error, 'strerror', None) or error}.") from None


@contextmanager
def text_of(path: Path, encoding: str) -> Iterator[IO[str]]:
    with unpacked(path) as file:
        try:
            text = TextIOWrapper(file, encoding)
        except LookupError:
            raise UsageError(f"Unknown encoding {encoding!r}. Try cp1252 or utf-16.") from None
        try:
            with text:
                yield text
        except UnicodeError:
            raise UsageError(
                f"It is not in {encoding.removesuffix('-sig').upper()}. Save it as UTF-8, or name "
                "its encoding, as in --set encoding=cp1252. Other common ones are utf-16 and "
                "latin-1."
            ) from None


def lines_at(path: Path, encoding: str, numbers: Iterable[int]) -> Iterator[tuple[int, str]]:
    """Yield the lines with these rising numbers."""
    with text_of(path, encoding) as file:
        last = 0
        for number in numbers:
            skip(file, number - last - 1)
            yield number, next(file)
            last = number


def skip(lines: Iterator[str], count: int) -> None:
    next(islice(lines, count, count), None)
