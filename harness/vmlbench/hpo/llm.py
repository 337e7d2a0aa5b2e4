"""The LLM as a searcher: it proposes a configuration, hears its error, and goes on."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec import structs
from pydantic import BaseModel, Field

from vmlbench.asking import ask_until_read, with_correction
from vmlbench.chat import Hints, Message, Reply, Request, user
from vmlbench.context import Context
from vmlbench.hpo.proposal import read_proposal
from vmlbench.hpo.searchers import Searcher, Trial
from vmlbench.hpo.space import Config, Space, as_json, check
from vmlbench.method import Calls
from vmlbench.parsing import whole_text
from vmlbench.prompts import PromptFolder
from vmlbench.store.journal import Entry

PROMPTS = PromptFolder(Path(__file__).parent / "prompts")
TEMPLATES = [f"hpo/search_{name}" for name in ("start", "result", "answer", "again")]


class Conversation(BaseModel, frozen=True, extra="forbid"):
    """The settings of an LLM's search."""

    memory: Literal["chat", "compressed"] = Field(
        default="chat",
        description="Earlier trials as turns of a chat, or as a list in one message.",
    )
    reasoning: bool = Field(
        default=False, description="The LLM writes an analysis before each proposal."
    )
    shuffle_errors: bool = Field(
        default=False, description="A control: the errors so far are dealt to the trials at random."
    )
    optimizer_temperature: float = Field(default=0.7, ge=0, le=2)
    optimizer_tokens: int = Field(default=1024, ge=1, description="The longest reply of the LLM.")

    def proposal_calls(self, count: int, space: Space, earlier_trials: float) -> Calls:
        config = 10 * len(space)  # Guesses, in tokens.
        reply = config + (100 if self.reasoning else 0)
        exchange = reply + config + 40 if self.memory == "chat" else config + 15
        prompt = 150 + 50 * len(space) + int(exchange * earlier_trials)
        return Calls("optimizer", count, prompt, reply)


@dataclass(frozen=True)
class Briefing:
    """What the LLM is told before the first trial."""

    description: str
    space: Space
    score_name: str
    trials: int | None
    maximize: bool = False


class LlmSearcher(Searcher):
    def __init__(self, context: Context[Any], briefing: Briefing, settings: Conversation) -> None:
        super().__init__()
        self.context, self.briefing, self.settings = context, briefing, settings

    async def ask(self) -> list[Trial]:
        number = len(self.history)
        done = self.briefing.trials is not None and number >= self.briefing.trials
        return [] if done else [await self.propose(f"propose/{number}")]

    async def propose(self, place: str) -> Trial:
        request = Request(
            self._messages(self._shown_history(place)),
            max_tokens=self.settings.optimizer_tokens,
            temperature=self.settings.optimizer_temperature,
            hints=Hints(rounds_left=max((self.briefing.trials or 0) - len(self.history) - 1, 0)),
        )
        entry = await ask_until_read(
            self.context, "optimizer", place, request, self._read, self._correct
        )
        said = self.context.quote(entry, request)
        if entry.failure:
            return Trial(None, said, failure=self.context.explain(entry, self._read))
        return Trial(check(self.briefing.space, entry.value), said)

    def _read(self, reply: Reply) -> Config:
        return read_proposal(whole_text(reply), self.briefing.space)

    def _correct(self, request: Request, failed: Entry) -> Request:
        correction = self._render("again", fault=self.context.explain(failed, self._read))
        return with_correction(request, failed, [correction], prefill='{"')

    def _shown_history(self, place: str) -> list[Trial]:
        if not self.settings.shuffle_errors:
            return self.history
        errors = [trial.error for trial in self.history if trial.error is not None]
        random.Random(self.context.seed_at(place)).shuffle(errors)
        return [
            trial if trial.error is None else structs.replace(trial, error=errors.pop())
            for trial in self.history
        ]

    def _messages(self, history: list[Trial]) -> tuple[Message, ...]:
        start, answer = self._render("start"), self._render("answer")
        results = [
            self._render("result", trial=trial, number=number, config=as_json(trial.config))
            for number, trial in enumerate(history, 1)
        ]
        if self.settings.memory == "compressed":
            return (user("\n\n".join(filter(None, [start, "\n".join(results), answer]))),)
        messages = [user(f"{start}\n\n{answer}")]
        for trial, result in zip(history, results, strict=True):
            # Services refuse an empty turn, and an Optuna study may hold trials of other samplers.
            said = Message("assistant", (trial.reply or as_json(trial.config),))
            messages += [said, user(f"{result}\n\n{answer}")]
        return tuple(messages)

    def _render(self, name: str, **values: Any) -> str:
        names = [as_json(name) for name in self.briefing.space]
        values |= {**self.settings.model_dump(), **vars(self.briefing), "names": names}
        return "".join(map(str, self.context.render(f"search_{name}", **values))).strip()
