"""An ensemble: the last step samples several descriptions, and their predictions are averaged."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, Self

from msgspec import structs
from pydantic import Field, model_validator

from vmlbench.asking import ask_logprob
from vmlbench.chat import Capability
from vmlbench.context import Context, gather
from vmlbench.learning.answers import Answer
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import scored_test, values
from vmlbench.methods.parts.base import Proposal
from vmlbench.methods.parts.selections import Always, Selection
from vmlbench.methods.trace import Candidate, Test
from vmlbench.methods.vml import VML
from vmlbench.store.journal import Entry


class Ensemble(VML, frozen=True):
    name = "ensemble"

    members: int = Field(default=5, ge=2, le=1000, description="Descriptions to average over.")
    weights: Literal["probability", "equal"] = Field(
        default="probability", description="What a description counts for in the average."
    )

    @model_validator(mode="after")
    def _keeps_every_sample(self) -> Self:
        if self.holdout:
            raise ValueError("an ensemble keeps every sample, so it takes no holdout")
        if self.concise:
            raise ValueError("an ensemble weighs whole replies, so it takes no concise")
        if self.formula:
            raise ValueError("an ensemble weighs descriptions in words, so it takes no formula")
        if self.training_budget:
            raise ValueError("an ensemble needs its last step, so it takes no budget")
        return self

    def adapted(self, capabilities: Mapping[str, frozenset[Capability]]) -> Self:
        method = super().adapted(capabilities)
        if "prompt_logprobs" in capabilities["optimizer"]:
            return method
        return method.model_copy(update={"weights": "equal"})

    def selection(self, data: Dataset) -> Selection:
        return Always(last_candidates=self.members)

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        calls = super().calls(data, tests)
        others = (self.members - 1) * len(self.reduced(data).test)
        calls.append(self.learner_calls(others, data.test[:1]))
        if self.weights == "probability":
            scoring = replace(calls[1], count=self.members, output_tokens=1)  # Of the update.
            calls.append(scoring.needing("prompt_logprobs"))
        return calls

    async def run(self, context: Context[Dataset]) -> Outcome:
        training = self.training(context)
        single = await training.run()  # It ends with the first sample, as plain VML does.
        data, last, proposals = training.data, len(training.steps), training.proposals
        logits = await self._logits(context, last, proposals) or [0.0]
        others = await gather(
            training.predict(last, proposal.description, f"member/{last}/{n}", data.test)
            for n, proposal in enumerate(proposals[1:], 1)
        )
        first = training.tests[last].result()
        by_input = list(zip(first, *others, strict=True))
        weighted = [_merge(data.answer, replies, logits) for replies in by_input]
        equal = [_merge(data.answer, replies, [0.0] * len(logits)) for replies in by_input]
        members = map(Candidate, (each.description for each in proposals), _softmax(logits))
        trace = structs.replace(
            single.details,
            tests=[*single.details.tests[:-1], Test.of(last, data, values(weighted))],
            candidates=tuple(sorted(members, key=lambda member: -(member.score or 0))),
        )
        metrics = (
            single.metrics
            | scored_test(data, weighted)
            | scored_test(data, equal, "equal_")
            | scored_test(data, first, "single_")
        )
        return Outcome(metrics, trace)

    async def _logits(
        self, context: Context[Dataset], step: int, proposals: Sequence[Proposal]
    ) -> list[float]:
        """Return the log of each weight. Copies of one description share its probability."""
        if self.weights == "equal":
            return [0.0] * len(proposals)
        texts = [each.text or each.description or each.conversation[-1].text for each in proposals]
        logprobs = await gather(
            ask_logprob(context, "optimizer", f"weight/{step}/{n}", each.conversation[:-1], text)
            for n, (each, text) in enumerate(zip(proposals, texts, strict=True))
        )
        pairs = zip(texts, logprobs, strict=True)
        return [logprob - math.log(texts.count(text)) for text, logprob in pairs]


def _merge(answer: Answer, replies: Sequence[Entry], logits: Sequence[float]) -> Entry:
    """Average the members that answered. If none did, the first one's failure stands."""
    answered = [n for n, reply in enumerate(replies) if not reply.failure]
    if not answered:
        return replies[0]
    weights = _softmax([logits[n] for n in answered])
    value = answer.average([replies[n].value for n in answered], weights)
    return structs.replace(replies[answered[0]], value=value)


def _softmax(logits: Sequence[float]) -> list[float]:
    top = max(logits)
    powers = [math.exp(logit - top) for logit in logits]
    total = sum(powers)
    return [power / total for power in powers]
