"""The parts for a description that is a formula: an LLM gives its form, and SciPy its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from vmlbench.asking import with_correction
from vmlbench.chat import Message, Reply, Request
from vmlbench.context import Context, gather
from vmlbench.formulas.evaluation import input_names
from vmlbench.formulas.modelling import Modeller
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Calls
from vmlbench.methods.parts.base import Proposal, Review, Workload
from vmlbench.methods.parts.predictors import Predictor, Query
from vmlbench.methods.parts.prompted import DirectProposer
from vmlbench.parsing import whole_text
from vmlbench.parsing.formulas import read_formula
from vmlbench.store.journal import Entry


class FormulaPredictor(Predictor):
    """The sandbox applies the formula, so a prediction costs no call."""

    _modeller: Modeller | None = None

    def calls(self, workload: Workload) -> list[Calls]:
        workload.data.check_fits_formula()
        return []

    async def predict(self, context: Context[Dataset], query: Query) -> list[Entry]:
        self._modeller = self._modeller or Modeller(context, query.examples)
        return await self._modeller.predict(query.description, query.place, query.examples)


@dataclass
class FormulaProposer(DirectProposer):
    _form: str = field(default="", init=False)  # Of the description, as the optimizer wrote it.

    @property
    def template(self) -> str:
        return "formula"

    @property
    def correction_template(self) -> str:
        return "formula_again"

    async def propose(self, review: Review, feedback: Sequence[str], count: int) -> list[Proposal]:
        """Fit each form. Those that can't be computed on the training data are left out."""
        forms = await super().propose(review, feedback, count)
        modeller = Modeller(review.context, review.training_set)
        fits = await gather(modeller.fitted(form.text) for form in forms)
        return [
            replace(form, description=description, constants=constants)
            for form, (description, constants) in zip(forms, fits, strict=True)
            if description
        ]

    def remember(self, proposal: Proposal) -> None:
        super().remember(proposal)
        self._form = proposal.text

    def _bounded(self, review: Review, request: Request) -> Request:
        """A reply that is started at its formula has nothing to add after that paragraph."""
        prefill = self.start(review.context, "formula")
        return structs.replace(request, prefill=prefill, stop=("\n\n",) if prefill else ())

    def _prompt(self, name: str, review: Review, **values: Any) -> Message:
        data = review.context.data
        return super()._prompt(
            name,
            review,
            inputs=_inputs(review.batch),
            columns=data.columns,
            examples=sorted((e.x, data.answer.show(e.y)) for e in review.batch),
            prior=review.prior,
            form=self._form,
            **values,
        )

    def _correct(self, review: Review, request: Request, failed: Entry) -> Request:
        if failed.reply and "prefill" in failed.reply.left_out:  # It may have begun with words.
            request = structs.replace(request, stop=())
        turn = review.context.render("formula_again", inputs=_inputs(review.batch))
        return with_correction(request, failed, turn, request.prefill)

    def _read(self, review: Review, prompt: Message, reply: Reply) -> str:
        columns = review.context.data.columns
        return read_formula(whole_text(reply), _inputs(review.batch), columns, review.prior)


def _inputs(examples: Sequence[Example]) -> Sequence[str]:
    return input_names(len(examples[0].x))
