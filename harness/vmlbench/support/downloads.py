"""The user's cache folder, and checked downloads into it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

from vmlbench.errors import UsageError

TIMEOUT_SECONDS = 30  # Of silence from the server, not for the whole download.


def cache_folder(name: str) -> Path:
    """Return a subfolder of the cache, which the variable `VMLBENCH_CACHE` can move."""
    folder = Path(os.environ.get("VMLBENCH_CACHE") or user_cache_path("vmlbench")) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Can't make the cache folder {folder}: {error.strerror}. "
            "Set VMLBENCH_CACHE to a folder that you can write."
        ) from error
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` if the block succeeds, so none is seen half made."""
    scratch = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@dataclass(frozen=True)
class Download:
    """A public file. `checksum` is as its publisher gives it: `sha256:HEX` or `md5:HEX`."""

    name: str
    url: str
    checksum: str

    def find(self, data_dir: Path | None = None) -> Path | None:
        """Return the user's own copy, taken as it is, or else an earlier download."""
        folders = [*([data_dir] if data_dir else []), cache_folder("data")]
        return next((path for folder in folders if (path := folder / self.name).is_file()), None)

    def fetch(self, data_dir: Path | None = None) -> Path:
        """Return the file, downloading it if `find` finds none."""
        from http.client import HTTPException
        from urllib.request import urlopen

        from rich.console import Console
        from rich.progress import Progress

        if found := self.find(data_dir):
            return found
        path = cache_folder("data") / self.name
        print(f"Downloading {self.url} to {path}", file=sys.stderr)
        algorithm, expected = self.checksum.split(":")
        with replacing(path) as scratch, scratch.open("w+b") as file:
            try:
                with (
                    urlopen(self.url, timeout=TIMEOUT_SECONDS) as response,
                    Progress(console=Console(stderr=True), transient=True) as progress,
                ):
                    bar = progress.add_task(self.name, total=response.length)
                    while block := response.read(2**16):
                        progress.advance(bar, file.write(block))
            except (OSError, HTTPException) as error:
                raise self._failure(str(error)) from error
            file.seek(0)
            if file_digest(file, algorithm).hexdigest() != expected:
                raise self._failure("its checksum is not the published one")
        return path

    def _failure(self, cause: str) -> UsageError:
        return UsageError(
            f"Can't download {self.url}: {cause}. Try again, or save it as {self.name} in a "
            "folder and name that folder with --data-dir."
        )
