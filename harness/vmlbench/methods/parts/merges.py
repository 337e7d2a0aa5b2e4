"""The part that decides what stays of the old description in front of the new text."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from vmlbench.asking import ask_for_text
from vmlbench.chat import user
from vmlbench.method import Calls
from vmlbench.methods.learner import DESCRIPTION_TOKENS, estimate_calls
from vmlbench.methods.parts.base import Part, Review, Sampling, Workload


class Merge(Part, ABC):
    @abstractmethod
    async def kept(self, review: Review) -> str:
        """Return the text that the new one follows."""


class Rewrite(Merge):
    async def kept(self, review: Review) -> str:
        return ""


class Append(Merge):
    async def kept(self, review: Review) -> str:
        return review.description


@dataclass(frozen=True)
class Summarize(Merge):
    sampling: Sampling
    words: int

    def templates(self) -> list[str]:
        return ["summary", "text_again"]

    def calls(self, workload: Workload) -> list[Calls]:
        count = workload.steps - 1  # The first step has nothing to summarize.
        return [estimate_calls("optimizer", count, [], DESCRIPTION_TOKENS, DESCRIPTION_TOKENS)]

    async def kept(self, review: Review) -> str:
        if not review.description:
            return ""
        prompt = user(*review.context.render("summary", text=review.description, words=self.words))
        request = self.sampling.request(prompt, rounds_left=review.rounds_left)
        summary = await ask_for_text(review.context, f"summary/{review.step}", request)
        return summary or review.description
