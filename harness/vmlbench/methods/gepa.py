"""GEPA (Agrawal et al., arXiv 2507.19457) as a rival to VML, with the same learner and data."""

from vmlbench.chat import Image
from vmlbench.context import Context
from vmlbench.errors import UsageError, require
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.gepa_settings import GepaSettings
from vmlbench.methods.learner import (
    ANSWER_TOKENS,
    DESCRIPTION_TOKENS,
    Learner,
    estimate_calls,
)
from vmlbench.methods.parts.base import OPTIMIZER_TOKENS
from vmlbench.methods.trace import Candidate


class GEPA(GepaSettings, frozen=True):
    name = "gepa"

    @property
    def stops_itself(self) -> bool:
        return True

    def templates(self) -> list[str]:
        return super().templates() + self.in_prompt_set("learner", "gepa_feedback", "text_again")

    @classmethod
    def check_installed(cls) -> None:
        require("gepa", "gepa")

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        """The last iteration may pass the budget. A quarter are guessed to find a candidate."""
        self.check_installed()
        data = self.reduced(data)
        learned_from, holdout = self.split(data)
        batch = learned_from[: self.batch_size]
        if isinstance(batch[0].shown, Image):
            raise UsageError("The method gepa takes no images here. Choose a task of text.")
        reflections = max(1, self.budget // (2 * self.batch_size + 1 + len(holdout) // 4))
        shown = DESCRIPTION_TOKENS + len(batch) * ANSWER_TOKENS
        return [
            self.learner_calls(self.budget - reflections + len(data.test), batch[:1]),
            estimate_calls("optimizer", reflections, batch, shown, OPTIMIZER_TOKENS),
        ]

    async def run(self, context: Context[Dataset]) -> Outcome:
        async def search() -> list[Candidate]:
            from vmlbench.methods.gepa_search import Search

            return await Search(context, self).run()

        # The outcome is journalled beside its calls, so a replay needs no release of `gepa`.
        found = await context.record("search/0", context.data.digests, search)
        candidates = tuple(Candidate(**candidate) for candidate in found)
        best = candidates[0].description if candidates else self.given
        return await Learner(context, self).test(best, candidates=candidates)
