"""A learned description as a text file: a TOML head between two `+++` lines, then the text."""

import re
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from vmlbench.chat import Record
from vmlbench.errors import UsageError
from vmlbench.store.files import write_bytes
from vmlbench.support.small_files import read_small_file, read_toml
from vmlbench.tabular.schema import Schema

_PARTS = re.compile(r"\s*\+\+\+ *\n(.*?)\n\+\+\+ *(?:\n|$)(.*)", re.DOTALL)


class Head(Record, frozen=True, forbid_unknown_fields=True):
    """All that a prediction needs beside the description and a model."""

    task: Schema
    fallback: int | float | str  # The training mean, the commonest label, or no text.
    digits: int
    named: bool  # The columns have names of the user's.
    classes: tuple[bool | int | float | str, ...] = ()  # What each label stands for.
    prior: str = ""
    settings: dict[str, Any] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        labels = self.task.labels
        if len(labels) != len(self.classes) or (labels and self.fallback not in labels):
            raise ValueError("Give a class for each label, and one of the labels as the fallback")


def save(path: Path, head: Head, description: str) -> None:
    toml = tomli_w.dumps(msgspec.to_builtins(head))
    write_bytes(path, f"+++\n{toml}+++\n\n{description}\n".encode())


def load(path: Path) -> tuple[Head, str]:
    try:
        if not (parts := _PARTS.fullmatch(read_small_file(path))):
            raise UsageError("It doesn't start with a head between two +++ lines. Restore that.")
        return msgspec.convert(read_toml(parts[1]), Head), parts[2].strip()
    except (UsageError, msgspec.ValidationError) as error:
        raise UsageError(f"{path}: {error}") from None
