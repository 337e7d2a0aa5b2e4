"""How likely a model holds each label, for rows that it has answered."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from msgspec import structs
from pydantic import Field

from vmlbench.asking import ask_logprob, ask_until_read, with_correction
from vmlbench.chat import Capability, Hints, Message, Reply, Request, user
from vmlbench.context import Context, gather
from vmlbench.integrations.scikit_learn.prediction import Predict
from vmlbench.learning.answers import Label, Probabilities
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import Learner
from vmlbench.parsing import UnreadableError, whole_text
from vmlbench.parsing.outputs import OUTPUT, read_output
from vmlbench.runner.items import all_items
from vmlbench.store.journal import Entry
from vmlbench.support.hashing import digest

TOKENS_FOR_A_LABEL = 8
LEAD = 1 + 1e-6  # Of the model's answer over any label that would be as likely.


class WeighLabels(Predict, frozen=True):
    """Each row's `y` is the model's reply to it. Its item is a weight for each label, or None."""

    name = "probabilities"

    scored: bool = Field(default=False, description="Take the labels' token probabilities.")

    def adapted(self, capabilities: Mapping[str, frozenset[Capability]]) -> Self:
        return self.model_copy(update={"scored": "prompt_logprobs" in capabilities["learner"]})

    def templates(self) -> list[str]:
        return super().templates() + self.in_prompt_set("probabilities")

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        (answering,), labels = super().calls(data, tests), len(_labels(data))
        prompt = answering.input_tokens + answering.output_tokens
        if self.scored:
            return [Calls("learner", len(tests) * labels, prompt, 1).needing("prompt_logprobs")]
        return [Calls("learner", len(tests), prompt, TOKENS_FOR_A_LABEL * labels)]

    async def run(self, context: Context[Dataset]) -> Outcome:
        prompt = Learner(context, self).prompt(self.given)
        weigh = self._score if self.scored else self._ask
        blank = Request((), self.learner_tokens, hints=Hints(shared_parts=len(prompt)))

        async def weigh_row(key: str, row: Example) -> None:
            question = user(*prompt, *context.render("input", input=row.shown))
            await weigh(context, f"row/{key}", structs.replace(blank, messages=(question,)), row.y)

        await gather(weigh_row(key, row) for key, row in self.wanted(context).items())
        return Outcome({}, _weights(context.journal)) if self.scored else all_items(context)

    @staticmethod
    def key(row: Example) -> str:
        return digest(row)

    async def _score(
        self, context: Context[Dataset], place: str, request: Request, reply: str
    ) -> None:
        """Score the reply with each label in place of its output."""
        names = list(map(str, _labels(context.data)))
        fields = OUTPUT.find(reply)
        start = reply[: fields[-1].end()] if fields else "Output:"
        # With nothing after it, "1" would get the probability of "10" too.
        end = "." if any(a != b and b.startswith(a) for a in names for b in names) else ""
        await gather(
            ask_logprob(context, "learner", f"{place}/{n}", request.messages, text)
            for n, text in enumerate(f"{start} {name}{end}" for name in names)
        )

    async def _ask(
        self, context: Context[Dataset], place: str, request: Request, reply: str
    ) -> None:
        """Ask for the probabilities in one more turn."""
        labels = _labels(context.data)
        answer = Probabilities(len(labels))
        question = user(*context.render("probabilities", answer=context.data.answer))
        request = structs.replace(
            request,
            messages=(*request.messages, Message("assistant", (reply,)), question),
            max_tokens=request.max_tokens + TOKENS_FOR_A_LABEL * len(labels),
        )

        def read(stated: Reply) -> list[float]:
            if not any(weights := read_output(whole_text(stated), answer.read)):
                raise UnreadableError("every probability is 0")
            return weights

        def correct(sent: Request, failed: Entry) -> Request:
            turn = context.render("learner_again", answer=answer, failure=failed.failure)
            return with_correction(sent, failed, turn)

        await ask_until_read(context, "learner", place, request, read, correct)


def _weights(journal: Iterable[Entry]) -> dict[str, list[float]]:
    """Return each row's weights, from the log-probabilities at `row/KEY/LABEL/0`."""
    logprobs: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for entry in journal:
        if entry.reply and entry.value is not None:
            _, key, label, _ = entry.place.split("/")
            logprobs[key][int(label)] = entry.value
    return {
        key: [math.exp(own[label] - max(own.values())) for label in sorted(own)]
        for key, own in logprobs.items()
    }


def led_by(answer: int, weights: Sequence[float]) -> list[float]:
    """Return probabilities that add up to 1, and whose highest is that of the model's answer."""
    rival = max((weight for n, weight in enumerate(weights) if n != answer), default=0)
    raised = [*weights[:answer], max(weights[answer], LEAD * rival), *weights[answer + 1 :]]
    total = math.fsum(raised)
    return [weight / total for weight in raised]


def _labels(data: Dataset) -> Sequence[int | str]:
    assert isinstance(data.answer, Label)
    return data.answer.labels
