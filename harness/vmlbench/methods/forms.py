"""Formulas with no language model. They are fitted and chosen as VML's are."""

from random import Random
from typing import Literal

from pydantic import Field

from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import outcome_of, values
from vmlbench.methods.supervised import SupervisedMethod
from vmlbench.methods.trace import Candidate


class Forms(SupervisedMethod, frozen=True):
    name = "forms"

    family: Literal["random", "products", "polynomial"] = Field(
        default="random",
        description="Random sums, random products for several inputs, or each degree up to 5.",
    )
    draws: int = Field(default=110, ge=1, le=100_000, description="The number of random forms.")
    holdout: int = Field(default=30, ge=1, description="Training examples that choose the form.")

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        data = self.reduced(data)
        data.check_fits_formula()
        data.split(self.holdout)
        return []

    async def run(self, context: Context[Dataset]) -> Outcome:
        from vmlbench.formulas.modelling import Modeller

        data = self.reduced(context.data)
        examples, holdout = data.split(self.holdout)
        modeller = Modeller(context, examples)
        fits = dict(await gather(map(modeller.fitted, self._forms(modeller.inputs, context.seed))))
        ranked = []
        for n, (description, constants) in enumerate(fits.items()):
            if description:
                replies = await modeller.predict(description, f"holdout/{n}", holdout)
                score = data.score(holdout, values(replies))
                rank = data.rank(holdout, values(replies), constants)
                ranked.append((rank, description, score))
        candidates = tuple(Candidate(text, score) for _, text, score in sorted(ranked))
        best = candidates[0].description if candidates else ""
        replies = await modeller.predict(best, "test/0", data.test)
        return outcome_of(data, replies, candidates=candidates[:5])

    def _forms(self, inputs: list[str], seed: int) -> list[str]:
        from vmlbench.formulas import random_forms

        if self.family == "polynomial":
            return random_forms.polynomials(inputs)
        draw = random_forms.products if self.family == "products" else random_forms.sums
        return draw(inputs, Random(seed), self.draws)
