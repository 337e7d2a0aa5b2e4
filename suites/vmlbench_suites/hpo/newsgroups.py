"""20 Newsgroups (Ken Lang; split by date by Jason Rennie), as posts and as features."""

import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vmlbench.errors import UsageError
from vmlbench.support.downloads import Download, cache_folder, replacing
from vmlbench.support.hashing import digest
from vmlbench_suites.hpo import embedding
from vmlbench_suites.hpo.features import Features

# The file behind scikit-learn's `fetch_20newsgroups`, which has no timeout and stores a pickle.
ARCHIVE = Download(
    "20news-bydate.tar.gz",
    "https://ndownloader.figshare.com/files/5975967",
    "sha256:8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610",
)
FEATURES = "20news-distiluse.npz"
SPLITS = ("20news-bydate-train", "20news-bydate-test")

Posts = tuple[list[str], list[str]]  # The texts and their newsgroups.


def read_posts(source: Path) -> list[Posts]:
    """Return the training and the test posts of an archive or a folder, in sorted path order."""
    try:
        files = sorted(
            (path.parts[-3:], content)
            for path, content in _files(source)
            if len(path.parts) >= 3 and not path.name.startswith(".")
        )
    except (OSError, EOFError, tarfile.TarError) as error:
        raise UsageError(f"Can't read the posts in {source}. Download it again.") from error
    splits = []
    for split in SPLITS:
        posts = [(text.decode("latin-1"), path[1]) for path, text in files if path[0] == split]
        if not posts:
            raise UsageError(f"{source} has no posts under {split}/NEWSGROUP/. Use {ARCHIVE.name}.")
        splits.append(([text for text, _ in posts], [group for _, group in posts]))
    return splits


def _files(source: Path) -> Iterator[tuple[Path, bytes]]:
    if source.is_dir():
        paths = (path for split in SPLITS for path in source.glob(f"{split}/*/*"))
        yield from ((path, path.read_bytes()) for path in paths)
        return
    with tarfile.open(source) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield Path(member.name), file.read()


def ready_features(data_dir: Path | None) -> Path | None:
    return data_dir / FEATURES if data_dir and (data_dir / FEATURES).is_file() else None


def load_features(data_dir: Path | None) -> Features:
    """Return the user's ready features, or else embed the posts, once."""
    if ready := ready_features(data_dir):
        return Features.read(ready)
    folders = [data_dir, data_dir / "20news-bydate"] if data_dir else []  # As tools unpack it.
    unpacked = next((folder for folder in folders if (folder / SPLITS[0]).is_dir()), None)
    (train, train_y), (test, test_y) = posts = read_posts(unpacked or ARCHIVE.fetch(data_dir))
    path = cache_folder("embeddings") / f"20news-{digest([posts, embedding.RECIPE])}.npz"
    if not path.exists():
        train_x, test_x = np.split(embedding.embed(train + test), [len(train)])
        with replacing(path) as scratch:
            np.savez(scratch, train_x=train_x, train_y=train_y, test_x=test_x, test_y=test_y)
    return Features.read(path)
