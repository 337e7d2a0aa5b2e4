"""The LLM as a searcher: it proposes a configuration, hears its error, and goes on."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace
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
OMITTED_TEMPLATE = "hpo/search_omitted"
SHOWN_TRIALS = 30  # The sources' longest search, which is therefore shown whole.
SHOWN_TRIALS_MEANING = "Of more earlier trials, the best and the latest are listed. 0 shows all."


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
    optimizer_temperature: float = Field(
        default=0.7,
        ge=0,
        le=2,
        description="The LLM's temperature. At 0, all seeds are one search.",
    )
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
    shown_trials: int = 0  # The most that one prompt holds, if not 0.
    starts: tuple[Config, ...] = ()  # The first trials, which the problem gives, as they are shown.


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
        return Trial(self._checked(entry.value), said)

    def _checked(self, config: Config) -> Config:
        return check(self.briefing.space, config)

    def _read(self, reply: Reply) -> Config:
        return read_proposal(whole_text(reply), self.briefing.space)

    def _correct(self, request: Request, failed: Entry) -> Request:
        correction = self._render("search_again", fault=self.context.explain(failed, self._read))
        return with_correction(request, failed, [correction], prefill='{"')

    def _shown_history(self, place: str) -> dict[int, Trial]:
        """Return the trials that the LLM hears of, by their number from 1."""
        chance = random.Random(self.context.seed_at(place))
        trials = dict(enumerate(self.history, 1))
        for number, start in zip(trials, self.briefing.starts, strict=False):
            trials[number] = replace(trials[number], config=start)
        if self.settings.shuffle_errors:
            scored = [number for number in trials if trials[number].error is not None]
            donors = [trials[number] for number in scored]
            chance.shuffle(donors)
            trials |= {number: trials[number].scored_as(donors.pop()) for number in scored}
        if not 0 < (room := self.briefing.shown_trials) < len(trials):
            return trials
        numbers = list(trials)
        older, latest = numbers[: len(trials) - room // 2], numbers[len(trials) - room // 2 :]
        chance.shuffle(older)  # Among equals, as on a Pareto front, each gets its turn.
        best = sorted(older, key=lambda number: trials[number].rank)[: room - len(latest)]
        return {number: trials[number] for number in sorted(best) + latest}

    def _messages(self, history: dict[int, Trial]) -> tuple[Message, ...]:
        start, answer = self._start(), self._render("search_answer")
        omits = len(history) < len(self.history)
        if omits or self.settings.memory == "compressed":
            lines = [self._render("search_omitted", count=len(self.history))] if omits else []
            lines += [self._result(number, trial, listed=True) for number, trial in history.items()]
            return (user("\n\n".join(filter(None, [start, "\n".join(lines), answer]))),)
        messages = [user(f"{start}\n\n{answer}")]
        for number, trial in history.items():
            # Services refuse an empty turn, and an Optuna study may hold trials of other samplers.
            said = Message("assistant", (trial.reply or as_json(trial.config),))
            result = self._result(number, trial, listed=False)
            is_asked = number >= len(self.briefing.starts)
            messages += [said, user(f"{result}\n\n{answer}" if is_asked else result)]
        return tuple(messages)

    def _start(self) -> str:
        return self._render("search_start", maximize=False)

    def _result(self, number: int, trial: Trial, *, listed: bool) -> str:
        """Tell what came of a trial. If it is `listed`, no turn before it has its configuration."""
        values = {"trial": trial, "number": number, "config": as_json(trial.config)}
        return self._render("search_result", memory="compressed" if listed else "chat", **values)

    def _render(self, name: str, **values: Any) -> str:
        names = [as_json(name) for name in self.briefing.space]
        values = {**self.settings.model_dump(), **vars(self.briefing), "names": names, **values}
        return "".join(map(str, self.context.render(name, **values))).strip()
