"""The proposer that asks for one sentence, from examples and from the learner's errors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, NamedTuple

from vmlbench.asking import ask_for_text
from vmlbench.chat import Hints, Image, Request, user
from vmlbench.context import gather
from vmlbench.errors import UsageError
from vmlbench.method import Calls
from vmlbench.methods.learner import DESCRIPTION_TOKENS, estimate_calls
from vmlbench.methods.parts.base import Proposal, Proposer, Review, Sampling, Workload
from vmlbench.parsing.free_text import undecorated

REPLY_TOKENS = 40  # A guess, for estimates.
RIVALS = 2  # Other good descriptions that the optimizer sees.
_LABEL = r"(?i:[\s*_#]*+(?:\w++ )?instruction[*_]*+:[*_]*+\s*+)"
_LINE = r"(?s:\W*+\w.*?(?<![:\s]))[ \t]*+(?=\n)"  # One that ends in a colon goes on in the next.


class _Row(NamedTuple):
    input: str | Image
    prediction: str | None
    target: str


@dataclass
class ConciseProposer(Proposer):
    """Half of the candidates mend the description. The others start afresh, to leave a rut."""

    sampling: Sampling
    examples: int  # Of the batch, to follow the sentence in the description.
    prefill: bool
    _sentences: dict[str, str] = field(default_factory=dict, init=False)  # By description.

    def templates(self) -> list[str]:
        return ["concise", "concise_start", "concise_description", "text_again"]

    def calls(self, workload: Workload) -> list[Calls]:
        if self.examples and isinstance(workload.batch[0].shown, Image):
            raise UsageError("A description can't hold images, so set examples=0.")
        count, batch = workload.proposals, workload.batch
        return [estimate_calls("optimizer", count, batch, DESCRIPTION_TOKENS, REPLY_TOKENS)]

    def wants_predictions(self, step: int) -> bool:
        return step > 1  # Before that, there is no description whose errors could tell anything.

    async def propose(self, review: Review, feedback: Sequence[str], count: int) -> list[Proposal]:
        rows, errors = _rows(review)
        shown = [(row.input, row.target) for row in rows]
        others = [each for each in review.tried if each.description != review.description]
        rivals = [self._sentences.get(each.description, "") for each in others[:RIVALS]]
        # A small model tends to copy a sentence that it is shown, so few calls show the rivals.
        views = [(errors, []), ([], []), (errors, rivals), ([], [])]
        values = {
            "given": review.given,
            "examples": shown,
            "instruction": self._sentences.get(review.description, ""),
        }
        sentences = await gather(
            self._ask(review, number, errors=view[0], rivals=view[1], **values)
            for number, view in zip(range(count), cycle(views))
        )
        solved = [(row.input, row.target) for row in dict.fromkeys([*errors, *rows])]
        return [self._proposal(review, text, solved[: self.examples]) for text in sentences if text]

    async def _ask(self, review: Review, number: int, **values: Any) -> str:
        context = review.context
        prompt = user(*context.render("concise", answer=context.data.answer, **values))
        request = Request(
            (prompt,),
            self.sampling.tokens,
            self.sampling.temperature,
            prefill=user(*context.render("concise_start")).text if self.prefill else "",
            hints=Hints(review.rounds_left, end=_LABEL + _LINE),
        )
        place = f"update/{review.step}/{number}"
        return _sentence(await ask_for_text(context, place, request, may_be_cut=True))

    def _proposal(self, review: Review, sentence: str, solved: Sequence[object]) -> Proposal:
        parts = review.context.render("concise_description", instruction=sentence, examples=solved)
        description = user(*parts).text.strip()
        self._sentences[description] = sentence
        return Proposal(sentence, description)


def _rows(review: Review) -> tuple[list[_Row], list[_Row]]:
    """Return the batch, and those of its rows that the learner got wrong, the worst first."""
    data, predictions = review.context.data, review.predictions
    show = data.answer.show
    rows = [_Row(example.shown, None, show(example.y)) for example in review.batch]
    ranks = {n: data.rank([review.batch[n]], [each]) for n, each in enumerate(predictions)}
    for n, prediction in enumerate(predictions):
        rows[n] = rows[n]._replace(prediction=None if prediction is None else show(prediction))
    worst_first = sorted(ranks, key=ranks.__getitem__, reverse=True)
    return rows, [rows[n] for n in worst_first if ranks[n].failed or ranks[n].error]


def _sentence(reply: str) -> str:
    """Return the line after the label, or the first line if there is no label."""
    text = re.split(f"(?m)^{_LABEL}", reply, maxsplit=1)[-1]
    line = re.match(_LINE, f"{text}\n")
    return undecorated(line[0]) if line else ""
