"""The user's cache folder, and checked downloads into it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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

    def fetch(self, data_dir: Path | None = None, remedy: str = "") -> Path:
        """Return the file, downloading it if `find` finds none."""
        if found := self.find(data_dir):
            return found
        import pooch

        path = cache_folder("data") / self.name
        downloader = pooch.HTTPDownloader(sys.stderr.isatty(), 2**16, timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(self.url, self.checksum, self.name, path.parent, downloader=downloader)
        except OSError as error:
            raise self._failure(str(_first_cause(error)), remedy) from error
        except ValueError as error:
            raise self._failure("its checksum is not the published one", remedy) from error
        path.chmod(0o644)  # pooch makes it private, but a cache folder may be shared.
        return path

    def _failure(self, cause: str, remedy: str) -> UsageError:
        usual = (
            f"Try again, or save it as {self.name} in a folder and name that folder with "
            "--data-dir."
        )
        return UsageError(f"Can't download {self.url}: {cause}. {remedy or usual}")


def _first_cause(error: BaseException) -> BaseException:
    """`requests` wraps a plain cause, such as "timed out", in errors about its own workings."""
    return _first_cause(error.__context__) if error.__context__ else error
