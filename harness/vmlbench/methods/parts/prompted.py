"""The proposers that prompt an LLM for a description in words, in one call or in four."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from msgspec import structs

from vmlbench.asking import ask_for_text, ask_until_read, ending_at_echo, with_correction
from vmlbench.chat import Message, Reply, Request, user
from vmlbench.context import gather
from vmlbench.method import Calls
from vmlbench.methods.learner import DESCRIPTION_TOKENS, estimate_calls
from vmlbench.methods.parts.base import (
    OPTIMIZER_TOKENS,
    Proposal,
    Proposer,
    Review,
    Sampling,
    Workload,
)
from vmlbench.parsing import UnreadableError, whole_text
from vmlbench.parsing.descriptions import DESCRIPTION, read_description, read_reasoning
from vmlbench.store.journal import Entry

FEEDBACK = ("loss", "prediction_gradient", "description_gradient")  # Before an indirect update.


@dataclass(frozen=True)
class Steering:
    """What the optimizer is told beyond the protocol's prompt."""

    loss_feedback: bool = False
    step_size: str = "any"
    momentum: bool = False
    max_words: int = 0
    guidance: str = ""

    def __bool__(self) -> bool:
        return self != Steering()


@dataclass
class DirectProposer(Proposer):
    """One call shows the batch and asks for the new text."""

    sampling: Sampling
    steering: Steering
    history: int  # Earlier exchanges that the optimizer sees.
    appends: bool  # Its text will follow the old one.
    start: Callable[..., str]  # `LearnerMethod.start`.
    _turns: tuple[Message, ...] = field(default=(), init=False)

    @property
    def template(self) -> str:
        return "optimizer_append" if self.appends else "optimizer"

    @property
    def correction_template(self) -> str:
        return "optimizer_again"

    def templates(self) -> list[str]:
        return [self.template, self.correction_template, *(["notes"] if self.steering else [])]

    def calls(self, workload: Workload) -> list[Calls]:
        return [self._update_calls(workload, workload.batch)]

    def _update_calls(self, workload: Workload, shown: Sequence[Any]) -> Calls:
        exchanges = 1 + min(self.history, workload.steps - 1)
        texts = exchanges * DESCRIPTION_TOKENS + (exchanges - 1) * OPTIMIZER_TOKENS
        examples = [*shown] * exchanges
        return estimate_calls("optimizer", workload.proposals, examples, texts, OPTIMIZER_TOKENS)

    async def propose(self, review: Review, feedback: Sequence[str], count: int) -> list[Proposal]:
        prompt = self._update_prompt(review, feedback[-1] if feedback else "")
        rounds_left = review.rounds_left - len(feedback)
        request = self.sampling.request(*self._turns, prompt, rounds_left=rounds_left)
        request = self._bounded(review, request)
        read, correct = partial(self._read, review, prompt), partial(self._correct, review)
        places = (f"update/{review.step}/{n}" for n in range(count))
        entries = await gather(
            ask_until_read(review.context, "optimizer", place, request, read, correct)
            for place in places
        )
        return [self._proposal(review, request, entry) for entry in entries if not entry.failure]

    def remember(self, proposal: Proposal) -> None:
        turns = proposal.conversation
        self._turns = turns[max(0, len(turns) - 2 * self.history) :]

    def _proposal(self, review: Review, request: Request, entry: Entry) -> Proposal:
        said = review.context.quote(entry, request)
        conversation = (*request.messages, Message("assistant", (said,)))
        return Proposal(entry.value, reasoning=read_reasoning(said), conversation=conversation)

    def _bounded(self, review: Review, request: Request) -> Request:
        """Say where the reply starts and ends."""
        started = structs.replace(request, prefill=self.start(review.context, "reasoning"))
        return ending_at_echo(started, review.context.templates[self.template], DESCRIPTION)

    def _update_prompt(self, review: Review, feedback: str) -> Message:
        notes = ""
        if self.steering:
            score = review.score if self.steering.loss_feedback else None
            values = {**asdict(self.steering), "score": score, "metric": review.context.data.metric}
            notes = self._prompt("notes", review, **values).text.strip()
        values = {"notes": notes, "feedback": feedback, "append": self.appends}
        prompt = self._prompt(self.template, review, **values)
        # A template of the user's that has no place for the notes must not drop them.
        return prompt if notes in prompt.text else user(*prompt.parts, f"\n\n{notes}")

    def _prompt(self, name: str, review: Review, **values: Any) -> Message:
        answer = review.context.data.answer
        rows = [
            {
                "input": example.shown,
                "prediction": None if prediction is None else answer.show(prediction),
                "target": answer.show(example.y),
            }
            for example, prediction in zip(review.batch, review.predictions, strict=True)
        ]
        render = review.context.render
        return user(*render(name, theta=review.theta, batch=rows, answer=answer, **values))

    def _correct(self, review: Review, request: Request, failed: Entry) -> Request:
        context = review.context
        turn = context.render("optimizer_again", answer=context.data.answer, failure=failed.failure)
        return with_correction(request, failed, turn, self.start(context, "description"))

    def _read(self, review: Review, prompt: Message, reply: Reply) -> str:
        description = read_description(whole_text(reply), review.theta)
        if description and prompt.text.rstrip().endswith((f": {description}", f"：{description}")):
            raise UnreadableError("the reply repeats the form that it was to fill in")
        return description


@dataclass
class IndirectProposer(DirectProposer):
    """Three calls give a loss and two textual gradients, and a fourth the new text."""

    feedback_rounds = len(FEEDBACK)

    @property
    def template(self) -> str:
        return "update"

    def templates(self) -> list[str]:
        return [*super().templates(), *FEEDBACK, "text_again"]

    def calls(self, workload: Workload) -> list[Calls]:
        count, tokens = len(FEEDBACK) * workload.steps, OPTIMIZER_TOKENS // 2
        feedback = estimate_calls("optimizer", count, workload.batch, tokens, tokens)
        return [self._update_calls(workload, []), feedback]

    async def feedback(self, review: Review) -> tuple[str, ...]:
        texts: list[str] = []
        for name in FEEDBACK:
            prompt = self._prompt(name, review, feedback=texts[-1] if texts else "")
            request = self.sampling.request(prompt, rounds_left=review.rounds_left - len(texts))
            if not (text := await ask_for_text(review.context, f"{name}/{review.step}", request)):
                break
            texts.append(text)
        return tuple(texts)
