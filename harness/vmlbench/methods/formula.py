"""The optimizer where the description is a formula: it gives the form, and SciPy the numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from vmlbench.chat import Message, Reply, Request
from vmlbench.context import gather
from vmlbench.formulas.modelling import Modeller
from vmlbench.methods.asking import with_correction
from vmlbench.methods.optimizer import Optimizer, Proposal, Review
from vmlbench.parsing import whole_text
from vmlbench.parsing.formulas import read_formula
from vmlbench.store.journal import Entry


@dataclass
class FormulaOptimizer(Optimizer):
    first_field = "formula"

    modeller: Modeller
    form: str = ""  # Of the description, as the optimizer wrote it.

    async def propose(
        self, review: Review, feedback: Sequence[str], samples: int
    ) -> list[Proposal]:
        """Fit each form. Those that can't be computed on the training data are left out."""
        forms = await super().propose(review, feedback, samples)
        fits = await gather(self.modeller.fitted(form.text) for form in forms)
        return [
            replace(form, description=description, constants=constants)
            for form, (description, constants) in zip(forms, fits, strict=True)
            if description
        ]

    def remember(self, proposal: Proposal) -> None:
        super().remember(proposal)
        self.form = proposal.text

    def _request(self, review: Review, feedback: Sequence[str]) -> Request:
        """A reply that is started at its formula has nothing to add after that paragraph."""
        request = super()._request(review, feedback)
        return structs.replace(request, stop=("\n\n",) if request.prefill else ())

    def _prompt(self, name: str, review: Review, **values: Any) -> Message:
        settings, data = self.settings, self.context.data
        return super()._prompt(
            name,
            review,
            inputs=self.modeller.inputs,
            columns=data.columns,
            examples=sorted((e.x, data.answer.show(e.y)) for e in review.batch),
            prior=settings.prior * settings.has_prior(review.step),
            form=self.form,
            **values,
        )

    def _correct(self, request: Request, failed: Entry) -> Request:
        if failed.reply and "prefill" in failed.reply.left_out:  # It may have begun with words.
            request = structs.replace(request, stop=())
        turn = self.context.render("formula_again", inputs=self.modeller.inputs)
        return with_correction(request, failed, turn, request.prefill)

    def _read(self, reply: Reply) -> str:
        return read_formula(whole_text(reply), self.modeller.inputs)
