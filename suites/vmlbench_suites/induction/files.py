"""Upstream's files: from the user's copy, or downloaded from one commit and checked."""

import tarfile
import zlib
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from vmlbench.errors import UsageError
from vmlbench.support.downloads import Download

REPOSITORY = "orhonovich/instruction-induction"
COMMIT = "f7304ae0a35239c9819a08f93fd58426f6b4e4c1"
URL = f"https://raw.githubusercontent.com/{REPOSITORY}/{COMMIT}"
FOLDER = "instruction-induction"
ARCHIVE = f"{FOLDER}.tar.gz"
MAX_BYTES = 20_000_000  # Of one file in an archive. Upstream's largest has under a tenth of that.
REMEDY = f"Name a clone of github.com/{REPOSITORY} with --data-dir, or a folder with {ARCHIVE}."

Part = Literal["raw/induce", "raw/execute", "annotations"]
PARTS: tuple[Part, ...] = ("raw/induce", "raw/execute", "annotations")


def is_at_hand(task: str, data_dir: Path | None) -> bool:
    paths = [_path(part, task) for part in PARTS]
    return bool(_own_copy(data_dir)) or all(_download(path).find() for path in paths)


def read(part: Part, task: str, data_dir: Path | None) -> bytes:
    """The user's own copy is taken as it is."""
    path = _path(part, task)
    if not (copy := _own_copy(data_dir)):
        return _download(path).fetch(remedy=REMEDY).read_bytes()
    try:
        if copy.is_dir():
            return (copy / path).read_bytes()
        return _unpacked(copy, copy.stat().st_mtime_ns)[path]
    except (KeyError, FileNotFoundError):
        raise UsageError(f"{copy} lacks {path}. {REMEDY}") from None
    except (OSError, EOFError, zlib.error, tarfile.TarError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise UsageError(f"Can't read {copy}: {cause}. {REMEDY}") from None


def _path(part: Part, task: str) -> str:
    return f"data/{part}/{task}.json"


def _own_copy(data_dir: Path | None) -> Path | None:
    """Find a clone or an archive, which `data_dir` may be or hold."""
    if not data_dir:
        return None
    folders = (data_dir, *sorted(data_dir.glob(f"{FOLDER}*")))
    clones = (each for each in folders if (each / "data/raw/execute").is_dir())
    archives = (each for each in folders if each.name.endswith(".tar.gz") and each.is_file())
    return next(clones, None) or next(archives, None)


@lru_cache(maxsize=1)
def _unpacked(archive: Path, modified: int) -> Mapping[str, bytes]:
    """Read upstream's files from under the archive's top folder. Nothing is written."""
    with tarfile.open(archive) as tar:
        named = (("data/" + each.name.rpartition("data/")[2], each) for each in tar)
        return {
            path: file.read()
            for path, member in named
            if path in _checksums() and member.size <= MAX_BYTES
            if (file := tar.extractfile(member))
        }


def _download(path: str) -> Download:
    name = "-".join([FOLDER, *path.split("/")[-2:]])
    return Download(name, f"{URL}/{path}", f"sha256:{_checksums()[path]}")


@cache
def _checksums() -> dict[str, str]:
    lines = Path(__file__).with_name("checksums.txt").read_text().splitlines()
    return {path: checksum for checksum, path in map(str.split, lines)}
