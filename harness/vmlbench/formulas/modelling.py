"""From a form to a description of a task's training data, by way of the journal."""

import asyncio
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from vmlbench.context import Context
from vmlbench.formulas.evaluation import apply, input_names
from vmlbench.formulas.form import Form
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.store.journal import Entry
from vmlbench.support.hashing import digest
from vmlbench.support.sync import in_turn


class Modeller:
    def __init__(self, context: Context[Dataset], examples: Sequence[Example]) -> None:
        """Constants are fitted to `examples`."""
        self.context, self.examples = context, examples
        self.inputs = input_names(len(examples[0].x))
        self._fits: dict[Form, asyncio.Future[Any]] = {}
        self._apply = cache(lambda text, rows: apply(text, context.data.answer, rows))

    async def fitted(self, formula: str) -> tuple[str, int]:
        """Return the description, or nothing if the form doesn't fit, and its size."""
        form = Form.of(formula, self.inputs)
        if form not in self._fits:
            place, fit = f"fit/{digest(form)}/0", partial(in_turn, self._describe, form)
            self._fits[form] = asyncio.create_task(self.context.record(place, form, fit))
        return await self._fits[form], form.size

    async def predict(
        self, description: str, place: str, examples: Sequence[Example]
    ) -> list[Entry]:
        """Return what the learner's replies would be: an entry for each example."""
        rows = tuple(example.x for example in examples)
        compute = partial(asyncio.to_thread, self._apply, description, rows)
        outputs = await self.context.record(f"{place}/0", [description, rows], compute)
        return [Entry(place, "", y, failure="unreadable" * (y is None)) for y in outputs]

    def _describe(self, form: Form) -> str:
        """Two classes are fitted as 1 and -1, and the formula's sign decides between them."""
        from vmlbench.formulas.fitting import fit

        rows, targets = [e.x for e in self.examples], [e.y for e in self.examples]
        if self.context.data.answer.is_continuous:
            formula = fit(form, self.inputs, rows, targets)
            return f"y = {formula}" if formula else ""
        low, high = min(targets, key=repr), max(targets, key=repr)
        formula = fit(form, self.inputs, rows, [1 if y == high else -1 for y in targets])
        return f"y = {high!r} if {formula} > 0 else {low!r}" if formula else ""
