"""The optimizer: from a description and a batch of its predictions to new descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from vmlbench.chat import Hints, Message, Reply, Request, user
from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.methods.asking import ask_for_text, ask_until_read, with_correction
from vmlbench.methods.vml import FEEDBACK, VML
from vmlbench.parsing import whole_text
from vmlbench.parsing.fields import read_description, read_reasoning
from vmlbench.parsing.thinking import without_thinking
from vmlbench.store.journal import Entry


@dataclass(frozen=True)
class Review:
    """What the optimizer learns from at one step."""

    step: int
    theta: str
    description: str  # The learned part of `theta`.
    batch: Sequence[Example]
    predictions: Sequence[Any]
    score: float
    rounds_left: int


@dataclass(frozen=True)
class Proposal:
    text: str  # What the optimizer wrote.
    description: str  # The same, after whatever it is appended to.
    conversation: tuple[Message, ...]  # Up to the prompt that it answers.
    reply: str
    constants: int = 0  # Of a formula.

    @property
    def reasoning(self) -> str:
        return read_reasoning(self.reply)


@dataclass
class Optimizer:
    first_field: ClassVar[str] = "reasoning"

    context: Context[Dataset]
    settings: VML
    _history: list[Message] = field(default_factory=list, init=False)

    async def feedback(self, review: Review) -> list[str]:
        """Ask for the loss and the two gradients, each from the one before, until one fails."""
        texts: list[str] = []
        for name in FEEDBACK if self.settings.indirect else ():
            prompt = self._prompt(name, review, feedback=texts[-1] if texts else "")
            rounds_left = review.rounds_left - len(texts)
            if not (text := await self._ask_text(f"{name}/{review.step}", prompt, rounds_left)):
                break
            texts.append(text)
        return texts

    async def propose(
        self, review: Review, feedback: Sequence[str], samples: int
    ) -> list[Proposal]:
        """Sample the step's candidates. Those with no readable description are left out."""
        context, settings = self.context, self.settings
        if settings.indirect and len(feedback) < len(FEEDBACK):
            return []
        request = self._request(review, feedback)
        place, read, correct = f"update/{review.step}", self._read, self._correct
        updates = gather(
            ask_until_read(context, "optimizer", f"{place}/{n}", request, read, correct)
            for n in range(samples)
        )
        both: list[Any] = await gather([updates, self._kept(review)])
        entries, kept = both
        return [
            Proposal(
                entry.value,
                f"{kept}\n{entry.value}" if kept else entry.value,
                request.messages,
                without_thinking(entry.reply.text),
            )
            for entry in entries
            if not entry.failure
        ]

    def remember(self, proposal: Proposal) -> None:
        turns = [*proposal.conversation, Message("assistant", (proposal.reply,))]
        self._history = turns[max(0, len(turns) - 2 * self.settings.history) :]

    def _request(self, review: Review, feedback: Sequence[str]) -> Request:
        return Request(
            (*self._history, self._update_prompt(review, feedback)),
            self.settings.optimizer_tokens,
            self.settings.optimizer_temperature,
            prefill=self.settings.start(self.context, self.first_field),
            hints=Hints(review.rounds_left - len(feedback)),
        )

    def _update_prompt(self, review: Review, feedback: Sequence[str]) -> Message:
        settings, notes = self.settings, ""
        if settings.has_notes:
            notes = self._prompt(
                "notes",
                review,
                metric=self.context.data.metric,
                score=review.score if settings.loss_feedback else None,
                **settings.model_dump(include={"step_size", "momentum", "max_words", "guidance"}),
            ).text.strip()
        prompt = self._prompt(
            settings.update_template,
            review,
            notes=notes,
            feedback=feedback[-1] if feedback else "",
            append=settings.update != "rewrite",
        )
        # A template of the user's that has no place for the notes must not drop them.
        return prompt if notes in prompt.text else user(*prompt.parts, f"\n\n{notes}")

    def _prompt(self, name: str, review: Review, **values: Any) -> Message:
        answer = self.context.data.answer
        rows = [
            {
                "input": example.shown,
                "prediction": None if prediction is None else answer.show(prediction),
                "target": answer.show(example.y),
            }
            for example, prediction in zip(review.batch, review.predictions, strict=True)
        ]
        render = self.context.render
        return user(*render(name, theta=review.theta, batch=rows, answer=answer, **values))

    async def _kept(self, review: Review) -> str:
        """Return what stays of the old description: nothing, all of it, or its summary."""
        settings, description = self.settings, review.description
        if settings.update == "rewrite":
            return ""
        if settings.update == "append" or not description:
            return description
        prompt = self.context.render("summary", text=description, words=settings.summary_words)
        summary = await self._ask_text(f"summary/{review.step}", user(*prompt), review.rounds_left)
        return summary or description

    async def _ask_text(self, place: str, prompt: Message, rounds_left: int) -> str:
        tokens, temperature = self.settings.optimizer_tokens, self.settings.optimizer_temperature
        request = Request((prompt,), tokens, temperature, hints=Hints(rounds_left))
        return await ask_for_text(self.context, place, request)

    def _correct(self, request: Request, failed: Entry) -> Request:
        context = self.context
        turn = context.render("optimizer_again", answer=context.data.answer, failure=failed.failure)
        return with_correction(request, failed, turn, self.settings.start(context, "description"))

    def _read(self, reply: Reply) -> str:
        return read_description(whole_text(reply))
