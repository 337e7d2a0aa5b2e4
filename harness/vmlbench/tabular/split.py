"""The training and test rows of a user's task, as a results folder keeps them."""

import re
import unicodedata
from pathlib import Path
from random import Random

from vmlbench.chat import Record
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.learning.metrics import METRICS
from vmlbench.support.hashing import digest
from vmlbench.tabular.schema import Schema
from vmlbench.task import Task

# Input, target and features.
StoredExample = tuple[str, int | float | str | list[str], tuple[float, ...]]


class Split(Record, frozen=True):
    schema: Schema
    train: tuple[StoredExample, ...]
    test: tuple[StoredExample, ...]
    source: str = ""  # The table's name, for titles.
    notes: tuple[str, ...] = ()  # What was chosen in reading it.
    metric: str = ""  # A key of `METRICS`, unless it is the answer's own.

    @property
    def name(self) -> str:
        """The same data has the same name in any file, and other data never has."""
        letters = unicodedata.normalize("NFKD", self.schema.target).encode("ascii", "ignore")
        stem = "-".join(re.findall(r"[a-z0-9]+", letters.decode().lower()[:24])) or "table"
        rows = digest([self.schema, self.train, self.test])[:8]
        return "-".join(filter(None, [stem, self.metric.replace("_", "-"), rows]))

    def task(self) -> Task[Dataset]:
        metric = METRICS[self.metric] if self.metric else self.schema.answer.metric
        return Task(self.name, metric, self._load, self.schema.protocol)

    def _load(self, seed: int, data_dir: Path | None) -> Dataset:
        """Every seed has the same rows. It puts the training rows in an order of its own."""
        train = [Example(*example) for example in self.train]
        Random(seed).shuffle(train)
        test, schema = [Example(*example) for example in self.test], self.schema
        names = [column.name for column in schema.columns]
        return Dataset(schema.answer, train, test, columns=names, encoded=not schema.is_numeric)
