"""Formulas with no language model. They are fitted and chosen as VML's are."""

from itertools import combinations_with_replacement
from random import Random
from typing import Literal

from pydantic import Field

from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import outcome_of, values
from vmlbench.methods.supervised import SupervisedMethod
from vmlbench.methods.trace import Candidate

MAX_DEGREE = 5
MAX_TERMS = 30  # Of a polynomial.
SHAPES = (
    *("{u}", "{u}**2", "{u}**3", "{u}*{v}", "1/({u} + a)", "sqrt({u})", "log({u} + a)"),
    *("exp(a*{u})", "sin(a*{u} + b)", "tanh(a*{u} + b)", "abs({u} + a)"),
)


class Forms(SupervisedMethod, frozen=True):
    name = "forms"

    family: Literal["random", "polynomial"] = Field(
        default="random", description="Random sums of one to three terms, or each degree up to 5."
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
        if self.family == "polynomial":
            return _polynomials(inputs)
        random = Random(seed)

        def term() -> str:
            return random.choice(SHAPES).format(u=random.choice(inputs), v=random.choice(inputs))

        return [" + ".join(term() for _ in range(random.randint(1, 3))) for _ in range(self.draws)]


def _polynomials(inputs: list[str]) -> list[str]:
    terms: list[str] = []
    forms: list[str] = []
    for degree in range(1, MAX_DEGREE + 1):
        for factors in combinations_with_replacement(inputs, degree):
            powers = {name: factors.count(name) for name in factors}
            terms.append("*".join(f"{k}**{n}".removesuffix("**1") for k, n in powers.items()))
            if len(terms) > MAX_TERMS:
                return forms
        forms.append(" + ".join(terms))
    return forms
