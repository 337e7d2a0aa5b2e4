"""Applying a description to new rows. A row that it has seen before costs nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import Field

from vmlbench.context import Context, gather
from vmlbench.integrations.scikit_learn.dry_run import complete_unless_dry
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import Learner
from vmlbench.methods.probe import Probe
from vmlbench.runner.items import all_items
from vmlbench.store.journal import Journal
from vmlbench.store.runs import StoredRun
from vmlbench.support.hashing import digest
from vmlbench.tabular.schema import Schema
from vmlbench.task import Task


@dataclass(frozen=True)
class _Rows(Dataset):
    @cached_property
    def digests(self) -> dict[str, str]:
        return {"answer": digest(self.answer)}  # The rows are no part of the run's identity.


class Predict(Probe, frozen=True):
    name = "predict"

    learner_temperature: float = Field(default=0.0, ge=0, le=2)

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        longest = max(data.test, key=lambda example: len(example.caption))
        return [self.learner_calls(len(tests), [longest])]  # The tests are its rows, old and new.

    async def run(self, context: Context[Dataset]) -> Outcome:
        learner = Learner(context, self)
        prompt = learner.prompt(self.given)
        wanted = self.wanted(context).items()
        await gather(learner.predict(prompt, f"row/{key}", [row]) for key, row in wanted)
        return all_items(context)

    @staticmethod
    def key(row: Example) -> str:
        return digest(row.shown)

    def wanted(self, context: Context[Dataset]) -> dict[str, Example]:
        return {key: row for row in context.data.test if (key := self.key(row)) in context.tests}


@dataclass(frozen=True)
class Predictions:
    """A run that has an item for each of these rows. Their inputs are as a prompt shows them."""

    run: StoredRun
    keys: Sequence[str]

    @classmethod
    def make(
        cls, method: Predict, schema: Schema, rows: Sequence[Example], options: Mapping[str, Any]
    ) -> Self:
        data = _Rows(schema.answer, [], rows)
        task = Task("rows", schema.answer.metric, lambda seed, data_dir: data, schema.protocol)
        keys = list(map(method.key, rows))
        return cls(complete_unless_dry(task, method, keys, options), keys)

    def values(self) -> list[Any]:
        """Return each row's item, or None where no reply could be read."""
        items = self.run.details()
        return [items[key] for key in self.keys]

    def replies(self) -> list[str]:
        """Return each row's last reply, without any thinking."""
        texts = {
            entry.place.split("/")[1]: entry.answer or entry.reply.text.strip()
            for entry in Journal(self.run.folder)
            if entry.reply
        }
        return [texts[key] for key in self.keys]
