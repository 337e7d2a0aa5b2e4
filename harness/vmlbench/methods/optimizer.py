"""The optimizer: from a description and a batch of its predictions to new descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from vmlbench.chat import Hints, Message, Reply, Request, user
from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.methods.asking import ask_until_read, with_correction
from vmlbench.parsing import whole_text, without_thinking
from vmlbench.parsing.fields import read_description, read_reasoning
from vmlbench.store.journal import Entry

if TYPE_CHECKING:
    from vmlbench.methods.vml import VML


@dataclass(frozen=True)
class Proposal:
    description: str
    prompt: Message
    reply: str

    @property
    def reasoning(self) -> str:
        return read_reasoning(self.reply)


@dataclass
class Optimizer:
    context: Context[Dataset]
    settings: "VML"
    _history: list[Message] = field(default_factory=list)

    async def propose(
        self,
        step: int,
        theta: str,
        batch: Sequence[Example],
        predictions: Sequence[Any],
        rounds_left: int,
    ) -> list[Proposal]:
        """Sample the step's candidates. Those with no readable description are left out."""
        context, settings, answer = self.context, self.settings, self.context.data.answer
        rows = [
            {
                "input": example.shown,
                "prediction": None if prediction is None else answer.show(prediction),
                "target": answer.show(example.y),
            }
            for example, prediction in zip(batch, predictions, strict=True)
        ]
        prompt = user(
            *context.render("optimizer", theta=theta, batch=rows, answer=answer, notes="")
        )
        request = Request(
            (*self._history, prompt),
            settings.optimizer_tokens,
            settings.optimizer_temperature,
            prefill=settings.start(context, "reasoning"),
            hints=Hints(rounds_left),
        )
        entries = await gather(
            ask_until_read(
                context, "optimizer", f"update/{step}/{n}", request, _read, self._correct
            )
            for n in range(settings.candidates)
        )
        return [
            Proposal(entry.value, prompt, without_thinking(entry.reply.text))
            for entry in entries
            if entry.reply and not entry.failure
        ]

    def remember(self, proposal: Proposal) -> None:
        turns = [*self._history, proposal.prompt, Message("assistant", (proposal.reply,))]
        self._history = turns[max(0, len(turns) - 2 * self.settings.history) :]

    def _correct(self, request: Request, failed: Entry) -> Request:
        context = self.context
        turn = context.render("optimizer_again", answer=context.data.answer, failure=failed.failure)
        return with_correction(request, failed, turn, self.settings.start(context, "description"))


def _read(reply: Reply) -> str:
    return read_description(whole_text(reply))
