"""The learner: one call for each input, after a prompt that all the inputs share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from pydantic import Field

from vmlbench.chat import Hints, Image, Reply, Request, user
from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Calls, Method
from vmlbench.methods.asking import ask_until_read, with_correction
from vmlbench.methods.trace import Trace
from vmlbench.parsing import whole_text
from vmlbench.parsing.fields import read_output
from vmlbench.store.journal import Entry

PROMPT_TOKENS = 150  # A guess at a template's own length.
IMAGE_TOKENS = 260


class LearnerMethod(Method, frozen=True):
    """The settings of any method that has a learner."""

    definition: str = Field(default="", description="What the inputs and outputs are.")
    prior: str = Field(default="", description="Knowledge that follows the definition.")
    prompt_set: str = Field(default="en", description="The folder of built-in templates.")
    prefill: bool = Field(
        default=False, description="Start each reply with the name of its first field."
    )
    learner_temperature: float = Field(default=0.0, ge=0, le=2)
    learner_tokens: int = Field(default=1024, ge=1, description="The longest reply of the learner.")

    def templates(self) -> list[str]:
        return self.in_prompt_set("input", "learner_again", *["start"] * self.prefill)

    def narrate(self, details: Any) -> Iterable[str]:
        return Trace.read(details).narrate(" ".join([self.definition, self.prior]).strip())

    def in_prompt_set(self, *names: str) -> list[str]:
        return [f"{self.prompt_set}/{name}" for name in names]

    def start(self, context: Context[Dataset], field: str) -> str:
        """Return the text with which a reply is started for the model, if any."""
        return user(*context.render("start", field=field)).text if self.prefill else ""


@dataclass(frozen=True)
class Learner:
    context: Context[Dataset]
    settings: LearnerMethod

    async def predict(
        self,
        prompt: tuple[str | Image, ...],
        place: str,
        examples: Sequence[Example],
        rounds_left: int = 0,
    ) -> list[Entry]:
        """Ask for each example's output. An entry's value is None where there was no answer."""
        settings, context = self.settings, self.context
        hints = Hints(rounds_left, shared_parts=len(prompt))
        prefill = settings.start(context, "explanations")

        async def predict_one(index: int, example: Example) -> Entry:
            message = user(*prompt, *context.render("input", input=example.shown))
            request = Request(
                (message,),
                settings.learner_tokens,
                settings.learner_temperature,
                prefill=prefill,
                hints=hints,
            )
            return await ask_until_read(
                context, "learner", f"{place}/{index}", request, self._read, self._correct
            )

        return await gather(predict_one(*numbered) for numbered in enumerate(examples))

    def _read(self, reply: Reply) -> Any:
        return read_output(whole_text(reply), self.context.data.answer.read)

    def _correct(self, request: Request, failed: Entry) -> Request:
        context = self.context
        turn = context.render("learner_again", answer=context.data.answer, failure=failed.failure)
        return with_correction(request, failed, turn, self.settings.start(context, "output"))


def values(entries: Sequence[Entry]) -> list[Any]:
    return [entry.value for entry in entries]


def scored_test(data: Dataset, entries: Sequence[Entry]) -> dict[str, float]:
    """Return a run's metrics from the replies to its last test."""
    return data.test_metrics(values(entries)) | {
        "unanswered": fmean(bool(entry.failure) for entry in entries),
        "truncated": fmean(entry.failure == "truncated" for entry in entries),
    }


def estimate_calls(
    role: str, count: int, examples: Sequence[Example], other_tokens: int, output_tokens: int
) -> Calls:
    """Describe calls whose prompts each hold about `examples` and `other_tokens` more."""
    texts = [example.shown for example in examples if isinstance(example.shown, str)]
    images = len(examples) - len(texts)
    example_tokens = sum(map(len, texts)) // 2 + images * IMAGE_TOKENS + 12 * len(examples)
    return Calls(
        role,
        count,
        PROMPT_TOKENS + example_tokens + other_tokens,
        output_tokens,
        frozenset({"text", "images"} if images else {"text"}),
        images,
    )
