"""Applying a description to new rows. A row that it has seen before costs nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import Field

from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import Learner
from vmlbench.methods.probe import Probe
from vmlbench.runner.items import all_items, complete_run, from_options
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
        rows = {digest(row.shown): row for row in context.data.test}
        wanted = (key for key in rows if key in context.tests)
        await gather(learner.predict(prompt, f"row/{key}", [rows[key]]) for key in wanted)
        return all_items(context)


def predict(
    schema: Schema, settings: Mapping[str, Any], rows: Sequence[str], options: Mapping[str, Any]
) -> list[Any]:
    """Return the answer for each row as a prompt shows it, or None where there is none."""
    data = _Rows(schema.answer, [], [Example(row, None) for row in dict.fromkeys(rows)])
    task = Task("rows", schema.answer.metric, lambda seed, data_dir: data, schema.protocol)
    keys = list(map(digest, rows))
    method = Predict.with_settings(settings)
    answers = complete_run(task, method, keys, *from_options(options)).details()
    return [answers[key] for key in keys]
