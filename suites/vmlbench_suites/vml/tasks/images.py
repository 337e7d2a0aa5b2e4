"""Two classes of 28 × 28 images: chest X-rays, and handwritten digits."""

import struct
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any
from zipfile import BadZipFile

from vmlbench.chat import Image
from vmlbench.errors import UsageError, needs_extra
from vmlbench.learning.answers import Label
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.support.downloads import Download, cache_folder, replacing
from vmlbench.task import ACCURACY, Task
from vmlbench_suites.vml.tasks.common import classification, shuffled

PER_CLASS = 50  # In the training set, and in the test set.
SETTINGS = classification("an image") | {"max_words": 100}

MNIST_TRAIN = Download(
    "mnist-train.parquet",
    "https://huggingface.co/datasets/ylecun/mnist/resolve/"
    "77f3279092a1c1579b2250db8eafed0ad422088c/mnist/train-00000-of-00001.parquet",
    "sha256:f2c01285a9f89399335b00ee4e8d499dc4e46db5e39c74903ce5618d895eb3bf",
)
MNIST_KEPT = 500  # The first images of each of the two digits.


@dataclass(frozen=True)
class ImageFile:
    """An `.npz` file with the arrays `PREFIXimages` and `PREFIXlabels` for each of two splits."""

    name: str
    make: Callable[[Path | None], Path]  # Downloads it into the cache.
    labels: tuple[int, int]  # In the file, of class 0 and class 1.
    train_prefix: str = ""
    test_prefix: str = ""

    def find(self, data_dir: Path | None) -> Path | None:
        return Download(self.name, url="", checksum="").find(data_dir)

    def load(self, seed: int, data_dir: Path | None) -> Dataset:
        """Test on the first images of each class. The seed draws from those that remain."""
        try:
            path = self.find(data_dir) or self.make(data_dir)
        except UsageError as error:
            raise UsageError(
                f"{error}\nAn image task needs {self.name}. To do without, name the other tasks "
                "with --task."
            ) from None
        skipped = PER_CLASS * (self.train_prefix == self.test_prefix)
        random, train, test = Random(seed), [], []
        for y, label in enumerate(self.labels):
            pool = _images(path, self.train_prefix, label, skipped + PER_CLASS)[skipped:]
            train += _examples([pool[n] for n in random.sample(range(len(pool)), PER_CLASS)], y)
            test += _examples(_images(path, self.test_prefix, label, PER_CLASS)[:PER_CLASS], y)
        return Dataset(Label(), shuffled(train, seed), test)

    def task(self, name: str) -> Task[Dataset]:
        return Task(name, ACCURACY, self.load, SETTINGS, lambda folder: bool(self.find(folder)))


def _images(path: Path, prefix: str, label: int, least: int) -> Any:
    try:
        images, labels = _arrays(path, prefix, path.stat().st_mtime_ns)
        images = images[labels.ravel() == label]
        if images.dtype != "uint8" or images.ndim != 3 or len(images) < least:
            raise ValueError(f"it needs {least} 8-bit grey images with the label {label}")
    except (OSError, EOFError, BadZipFile, LookupError, ValueError) as error:
        raise UsageError(
            f"Can't use {path}: {error}. It should hold the arrays {prefix}images and "
            f"{prefix}labels. Move it away to have it downloaded."
        ) from None
    return images


@lru_cache(maxsize=4)
def _arrays(path: Path, prefix: str, modified: int) -> tuple[Any, Any]:
    from numpy.lib.npyio import NpzFile

    with path.open("rb") as file, NpzFile(file) as arrays:
        return arrays[f"{prefix}images"], arrays[f"{prefix}labels"]


def _examples(images: Sequence[Any], y: int) -> list[Example]:
    return [Example(Image(_png(pixels)), y) for pixels in images]


def _png(pixels: Any) -> bytes:
    """Write an uncompressed PNG. A library's bytes vary by release, and these identify a run."""
    height, width = pixels.shape
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels), level=0),
        b"IEND",
    ]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _download_pneumonia(data_dir: Path | None) -> Path:
    with needs_extra("vision"):
        from medmnist import INFO

    info = INFO["pneumoniamnist"]
    return Download(PNEUMONIA_FILE.name, info["url"], f"md5:{info['MD5']}").fetch()


def _extract_mnist(data_dir: Path | None) -> Path:
    import numpy as np

    with needs_extra("vision"):
        import datasets

    folder = cache_folder("data")
    digits = datasets.Dataset.from_parquet(
        str(MNIST_TRAIN.fetch(data_dir)), cache_dir=str(cache_folder("datasets"))
    )
    labels = np.array(digits["label"])
    rows = np.concatenate([np.flatnonzero(labels == n)[:MNIST_KEPT] for n in MNIST_FILE.labels])
    images = np.stack([np.asarray(row["image"]) for row in digits.select(rows)])
    with replacing(folder / MNIST_FILE.name) as scratch:
        np.savez_compressed(scratch, images=images, labels=labels[rows])
    return folder / MNIST_FILE.name


PNEUMONIA_FILE = ImageFile("pneumoniamnist.npz", _download_pneumonia, (0, 1), "train_", "test_")
PNEUMONIA = PNEUMONIA_FILE.task("pneumonia")
PNEUMONIA_PRIOR = "The image is an X-ray, and the task is to identify pneumonia."
MNIST_FILE = ImageFile("mnist-4-9.npz", _extract_mnist, (4, 9))
MNIST = MNIST_FILE.task("mnist")
