"""Asking an LLM for several configurations at once, which the tuner may take or leave."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import structs
from pydantic import BaseModel, Field

from vmlbench.chat import Hints, Record, Reply, Request, user
from vmlbench.context import Context
from vmlbench.hpo.llm import Briefing
from vmlbench.hpo.proposal import read_proposals
from vmlbench.hpo.searchers import Trial
from vmlbench.hpo.space import Choice, Config, Space, as_json
from vmlbench.hpo.tuner.opening import opening_trials, portfolio
from vmlbench.method import Calls
from vmlbench.parsing.thinking import without_thinking

ADVICE_TEMPLATE = "hpo/tuner_advice"
SHOWN_TRIALS = 3


class Advice(Record, frozen=True):
    configs: tuple[Config, ...] = ()
    reply: str = ""

    def noted_in(self, trial: Trial) -> Trial:
        return structs.replace(trial, advice=self.configs, reply=self.reply)


class Advising(BaseModel, frozen=True, extra="forbid"):
    """The settings of the tuner's questions to an LLM."""

    advice_every: int = Field(default=10, ge=1, description="The trials from one call to the next.")
    suggestions: int = Field(
        default=4, ge=1, le=50, description="The configurations that a call asks for."
    )
    optimizer_temperature: float = Field(
        default=0.7, ge=0, le=2, description="The LLM's temperature."
    )

    def advice_calls(self, count: int, space: Space) -> Calls:
        row = 5 * len(space) + 2  # Guesses, in tokens.
        prompt = 120 + 25 * len(space) + SHOWN_TRIALS * row
        return Calls("optimizer", count, prompt, self.suggestions * row)

    def is_due(self, space: Space, history: Sequence[Trial]) -> bool:
        """The first call waits for the opening, whose trials no advice can change."""
        given = sum(not trial.source for trial in history)
        asked = any(trial.advice is not None for trial in history[::-1][: self.advice_every - 1])
        return len(history) >= opening_trials(portfolio(space), given) and not asked

    async def advise(
        self,
        context: Context[Any],
        place: str,
        briefing: Briefing,
        history: Sequence[Trial],
        scores: Callable[[Any], Sequence[float]],
    ) -> Advice:
        """Make one call. A bad reply is not asked again, since the tuner can do without."""
        space = briefing.space
        scored = (trial for trial in history if trial.error is not None)
        best = sorted(scored, key=lambda trial: trial.rank)[:SHOWN_TRIALS]
        prompt = context.render(
            "tuner_advice",
            **vars(briefing),
            count=self.suggestions,
            rows=[_row(space, trial.config or {}) for trial in best],
            scores=[scores(trial) for trial in best],
        )
        request = Request(
            (user("".join(map(str, prompt)).strip()),),
            max_tokens=40 + self.suggestions * sum(map(_room, space.values())),
            temperature=self.optimizer_temperature,
            prefill="[",
            hints=Hints(end=rf"(?:\[[^\n]*\],? *\n){{{self.suggestions}}}"),
        )

        def read(reply: Reply) -> list[Config]:
            """The whole rows of a reply that was cut off count too."""
            return read_proposals(without_thinking(reply.text), space)[: self.suggestions]

        entry = await context.ask("optimizer", f"{place}/0", request, read)
        return Advice(tuple(entry.value or ()), context.quote(entry, request))


def advised(history: Sequence[Trial], latest: Advice | None) -> list[Config]:
    """Return all the configurations that the LLM has suggested in a search."""
    earlier = [config for trial in history for config in trial.advice or ()]
    return [*earlier, *(latest.configs if latest else ())]


def _row(space: Space, config: Config) -> str:
    """Three digits save tokens, and the LLM writes as it reads."""
    values = (config.get(name) for name in space)
    return as_json([float(f"{v:.3g}") if isinstance(v, float) else v for v in values])


def _room(parameter: object) -> int:
    """Return the tokens that a value may take."""
    longest = max(map(len, map(as_json, parameter.values))) if isinstance(parameter, Choice) else 0
    return max(7, longest // 2 + 2)
