"""The learner: one call for each input, after a prompt that all the inputs share."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import structs
from pydantic import Field, ValidationInfo, field_validator

from vmlbench import tokens
from vmlbench.asking import ask_until_read, ending_at_echo, with_correction
from vmlbench.chat import Capability, Hints, Image, Reply, Request, user
from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset, Example, unanswered
from vmlbench.method import Calls, Earlier, Outcome
from vmlbench.methods import interpreter
from vmlbench.methods.budget import TrainingBudget
from vmlbench.methods.supervised import SupervisedMethod, trace_of
from vmlbench.methods.trace import Point, Test
from vmlbench.parsing import whole_text
from vmlbench.parsing.outputs import OUTPUT
from vmlbench.store.journal import Entry

PROMPT_TOKENS = 150  # Guesses, for estimates. This one is a template's own length.
DESCRIPTION_TOKENS = 120
ANSWER_TOKENS = 100

Prompt = tuple[str | Image, ...]
Known = dict[tuple[Prompt, str | Image], Entry]  # By prompt and input.


class LearnerMethod(SupervisedMethod, frozen=True):
    """The settings of any method that has a learner."""

    trains: ClassVar[bool] = True  # If not, it has no use for a budget.

    definition: str = Field(default="", description="What the inputs and outputs are.")
    prior: str = Field(default="", description="Knowledge that follows the definition.")
    prompt_set: str = Field(default="en", description="The folder of built-in templates.")
    prefill: bool = Field(
        default=False, description="Start each reply with the name of its first field."
    )
    learner_temperature: float = Field(
        default=0.0, ge=0, le=2, description="The learner's sampling temperature."
    )
    learner_tokens: int = Field(default=1024, ge=1, description="The longest reply of the learner.")
    interpreter: bool = Field(default=False, description="Let the learner run Python.")
    # A run with no interpreter doesn't have this setting, so it pairs with either protocol.
    tool_protocol: Literal["native", "fenced"] | None = Field(
        default=None,
        validate_default=True,
        exclude_if=lambda value: value is None,
        description="How the learner sends its code.",
    )
    budget_tokens: Annotated[int, Earlier(0)] = Field(
        default=0, ge=0, description="If not 0, the tokens that a run may spend on training."
    )
    budget_dollars: Annotated[float, Earlier(0.0)] = Field(
        default=0.0, ge=0, description="If not 0, it replaces `budget_tokens`."
    )

    @field_validator("budget_tokens", "budget_dollars")
    @classmethod
    def _only_with_training(cls, limit: float) -> float:
        return limit * cls.trains

    @property
    def training_budget(self) -> TrainingBudget | None:
        if self.budget_dollars:
            return TrainingBudget(self.budget_dollars, "dollars")
        return TrainingBudget(self.budget_tokens, "tokens") if self.budget_tokens else None

    @field_validator("tool_protocol")
    @classmethod
    def _only_with_interpreter(cls, protocol: str | None, info: ValidationInfo) -> str | None:
        return (protocol or "native") if info.data.get("interpreter") else None

    def adapted(self, capabilities: Mapping[str, frozenset[Capability]]) -> Self:
        if self.interpreter and "tools" not in capabilities["learner"]:
            return self.model_copy(update={"tool_protocol": "fenced"})
        return self

    def templates(self) -> list[str]:
        for_budget = ["learner"] if self.training_budget else []
        return self.in_prompt_set(*self.learner_templates, *self.start_templates, *for_budget)

    @property
    def learner_templates(self) -> list[str]:
        return ["input", "learner_again", *(interpreter.TEMPLATES if self.interpreter else ())]

    @property
    def start_templates(self) -> list[str]:
        return ["start"] if self.prefill else []

    @property
    def given(self) -> str:
        return " ".join([self.definition, self.prior]).strip()

    def in_prompt_set(self, *names: str) -> list[str]:
        return [f"{self.prompt_set}/{name}" for name in names]

    def start(self, context: Context[Dataset], field: str, **values: Any) -> str:
        """Return the text with which a reply is started for the model, if any."""
        if not self.prefill:
            return ""
        return user(
            *context.render("start", field=field, answer=context.data.answer, **values)
        ).text

    def theta(self, description: str, *, with_prior: bool = True) -> str:
        """The task's definition, then the prior if any, then the learned text."""
        prior = self.prior if with_prior else ""
        return "\n".join(filter(None, [self.definition, prior, description]))

    async def apply(
        self, context: Context[Dataset], description: str, place: str, examples: Sequence[Example]
    ) -> list[Entry]:
        """Predict with a description. A budget tests what a method held in this way."""
        learner = Learner(context, self)
        return await learner.predict(learner.prompt(self.theta(description)), place, examples)

    def learner_calls(self, predictions: int, examples: Sequence[Example]) -> Calls:
        """Describe predictions. One with an interpreter counts as two calls: code, then answer."""
        calls = estimate_calls("learner", predictions, examples, DESCRIPTION_TOKENS, ANSWER_TOKENS)
        if not self.interpreter:
            return calls
        calls = replace(
            calls, count=2 * predictions, input_tokens=calls.input_tokens + PROMPT_TOKENS
        )
        return calls.needing("tools") if self.tool_protocol == "native" else calls


@dataclass(frozen=True)
class Learner:
    """Applies a description to inputs, and asks again where a reply can't be read."""

    context: Context[Dataset]
    settings: LearnerMethod
    known: Known | None = None  # If given, a prompt is paid for once on each input.

    def prompt(self, theta: str) -> Prompt:
        return self.context.render("learner", theta=theta, answer=self.context.data.answer)

    async def predict(
        self, prompt: Prompt, place: str, examples: Sequence[Example], rounds_left: int = 0
    ) -> list[Entry]:
        """Ask for each example's output. An entry's value is None where there was no answer."""
        settings, context = self.settings, self.context
        python = None
        if settings.interpreter:
            fenced = settings.tool_protocol == "fenced"
            python = interpreter.Interpreter(context, fenced, self._read, self._correct)
            prompt = (*prompt, python.instructions)
        blank = Request(
            (),
            settings.learner_tokens,
            settings.learner_temperature,
            tools=python.tools if python else (),
            hints=Hints(rounds_left, shared_parts=len(prompt)),
        )

        template = context.templates.get("learner") or context.templates.get("icl", "")
        blank = ending_at_echo(blank, template, OUTPUT)
        if end := context.data.answer.end:
            either = "|".join(filter(None, [blank.hints.end, end]))
            blank = structs.replace(blank, hints=structs.replace(blank.hints, end=either))

        async def predict_one(index: int, example: Example) -> Entry:
            if self.known and (entry := self.known.get((prompt, example.shown))):
                return entry
            message = user(*prompt, *context.render("input", input=example.shown))
            prefill = settings.start(context, "explanations", input=example.shown)
            request = structs.replace(blank, messages=(message,), prefill=prefill)
            if python:
                return await python.converse(f"{place}/{index}", request)
            return await ask_until_read(
                context, "learner", f"{place}/{index}", request, self._read, self._correct
            )

        entries = await gather(predict_one(*numbered) for numbered in enumerate(examples))
        if self.known is not None:
            self.known.update(zip(((prompt, e.shown) for e in examples), entries, strict=True))
        return entries

    async def test(self, theta: str, **trace: Any) -> Outcome:
        """Score one description, for a method that has no steps."""
        data = self.settings.reduced(self.context.data)
        replies = await self.predict(self.prompt(theta), "test/0", data.test)
        return outcome_of(data, replies, **trace)

    def _read(self, reply: Reply) -> Any:
        return self.context.data.answer.read_reply(whole_text(reply))

    def _correct(self, request: Request, failed: Entry) -> Request:
        context = self.context
        turn = context.render("learner_again", answer=context.data.answer, failure=failed.failure)
        return with_correction(request, failed, turn, self.settings.start(context, "output"))


async def boundary(
    context: Context[Dataset],
    predict: Callable[[str, Sequence[Example]], Awaitable[list[Entry]]],
    step: int,
) -> tuple[Point, ...]:
    """Predict on the grid, if the run's tests include it."""
    grid = tested_grid(context.data, context.tests)
    replies = await predict(f"grid/{step}", grid) if grid else []
    return tuple(
        Point(example.caption, reply.value, example.x)
        for example, reply in zip(grid, replies, strict=True)
    )


def tested_grid(data: Dataset, tests: frozenset[str]) -> Sequence[Example]:
    return data.grid if "grid" in tests else ()


def values(entries: Sequence[Entry]) -> list[Any]:
    return [entry.value for entry in entries]


def scored_test(data: Dataset, entries: Sequence[Entry], prefix: str = "") -> dict[str, float]:
    """Return a run's metrics from the replies to a test."""
    metrics = data.test_metrics(values(entries)) | {
        "unanswered": unanswered(values(entries)),
        "truncated": fmean(entry.failure == "truncated" for entry in entries),
    }
    return {prefix + name: value for name, value in metrics.items()}


def outcome_of(data: Dataset, entries: Sequence[Entry], **trace: Any) -> Outcome:
    """Return the outcome of a run that has one test."""
    test = Test.of(0, data, values(entries))
    return Outcome(scored_test(data, entries), trace_of(data, [test], **trace))


def estimate_calls(
    role: str, count: int, examples: Sequence[Example], other_tokens: int, output_tokens: int
) -> Calls:
    """Describe calls whose prompts each hold about `examples` and `other_tokens` more."""
    shown = [example.shown for example in examples]
    images = sum(isinstance(part, Image) for part in shown)
    example_tokens = tokens.estimate(shown) + 12 * len(examples)
    return Calls(
        role,
        count,
        PROMPT_TOKENS + example_tokens + other_tokens,
        output_tokens,
        frozenset({"text", "images"} if images else {"text"}),
        images,
    )
