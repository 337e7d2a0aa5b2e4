"""The adapter between the `gepa` package's loop and a run's journal."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from vmlbench.asking import ask_for_text
from vmlbench.chat import Hints, Request, user
from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset
from vmlbench.methods.budget import BudgetSpent
from vmlbench.methods.gepa_settings import GepaSettings
from vmlbench.methods.learner import Learner
from vmlbench.methods.trace import Candidate
from vmlbench.store.journal import Entry
from vmlbench.support.hashing import digest
from vmlbench.support.sync import Bridge

COMPONENT = "description"
LOWEST = -1e100  # A finite credit below that of any answer.
IDLE_ITERATIONS = 500  # After so many in a row with no call, there is nothing left to try.


class Search:
    """GEPA knows examples by their positions in the training set, and maximises its scores."""

    propose_new_texts = None  # GEPA's own prompt writes them.

    def __init__(self, context: Context[Dataset], settings: GepaSettings) -> None:
        self.context, self.settings, self.data = context, settings, settings.reduced(context.data)
        self.learner, self.bridge = Learner(context, settings), Bridge()
        self.replies: dict[tuple[str, int], Entry] = {}  # By description and position.
        self.reflections = 0
        self._holdout = settings.split(self.data)[1]
        self._size = len(self.data.train) - len(self._holdout)  # Of what is learned from.
        self._ranked: list[Candidate] = []
        self._last_call = 0, 0  # How many calls there were, and since which iteration.

    async def run(self) -> list[Candidate]:
        """Return every candidate with its score on the holdout, the best first."""
        with suppress(BudgetSpent):
            result = await self.bridge.serve(self._optimize)
            if not self.settings.training_budget:
                return self._rank([result.best_candidate, *result.candidates])
        return self._ranked

    def _rank(self, candidates: Sequence[Mapping[str, str]]) -> list[Candidate]:
        holdout, positions = self._holdout, range(self._size, len(self.data.train))
        texts = [each[COMPONENT] for each in candidates]
        answers = {text: [self.replies[text, n].value for n in positions] for text in texts}
        ranked = sorted(answers, key=lambda text: self.data.rank(holdout, answers[text]))
        return [Candidate(text, self.data.score(holdout, answers[text])) for text in ranked]

    async def _hold_best(self, iteration: int, candidates: Sequence[Mapping[str, str]]) -> None:
        ranked = self._rank(candidates)
        before = self._ranked[0].description if self._ranked else self.settings.given
        if ranked[0].description != before:
            self.context.description_changed(iteration, ranked[0].description)
        self.context.step_ended(iteration, ranked[0].score)
        self._ranked = ranked

    def _optimize(self) -> Any:
        positions = list(range(len(self.data.train)))
        adapter: Any = self
        return optimize(
            {COMPONENT: self.settings.given},
            positions[: self._size],
            positions[self._size :],
            adapter,
            reflection_lm=self._reflect,
            reflection_minibatch_size=self.settings.batch_size,
            perfect_score=0,
            stop_callbacks=self._is_spent,
            logger=self,
            seed=self.context.seed,
        )

    def _is_spent(self, gepa_state: Any) -> bool:
        """Iterations are capped too, since one that only repeats old calls spends nothing."""
        calls, iteration = len(self.replies) + self.reflections, int(gepa_state.i)
        if calls > self._last_call[0]:
            self._last_call = calls, iteration
            if self.settings.training_budget:
                found = gepa_state.program_candidates
                self.bridge.wait(partial(self._hold_best, iteration + 1, found))
        is_idle = iteration - self._last_call[1] >= IDLE_ITERATIONS
        return is_idle or max(calls, iteration) >= self.settings.budget

    def log(self, message: str) -> None:
        """The journal is the log."""

    def evaluate(
        self, batch: list[int], candidate: Mapping[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[int, Entry]:
        text = candidate[COMPONENT]
        new = [n for n in dict.fromkeys(batch) if (text, n) not in self.replies]
        self.bridge.wait(lambda: gather(self._predict(text, position) for position in new))
        replies = [self.replies[text, position] for position in batch]
        scores = [self._credit(n, reply.value) for n, reply in zip(batch, replies, strict=True)]
        if text != self.settings.given:
            pairs = zip(batch, scores, strict=True)
            scores = [max(s, LOWEST) if self._is_never_answered(n) else s for n, s in pairs]
        return EvaluationBatch(replies, scores, batch)

    def _is_never_answered(self, position: int) -> bool:
        """GEPA stops with an error unless each holdout example has a finite score from someone."""
        if position < self._size:
            return False
        return all(entry.failure for (_, n), entry in self.replies.items() if n == position)

    def _credit(self, position: int, prediction: Any) -> float:
        """GEPA scores one answer at a time, which a metric such as F1 or R² can't.

        So an answer's credit is what it alone would cost the metric on the whole training set.
        """
        if prediction is None and self.data.metric.max_unanswered < 1:
            return -math.inf
        predictions = [example.y for example in self.data.train]
        predictions[position] = prediction
        return -self.data.rank(self.data.train, predictions).error

    def make_reflective_dataset(
        self, candidate: Mapping[str, str], evaluated: Any, components: Sequence[str]
    ) -> dict[str, list[dict[str, Any]]]:
        rows, answer = [], self.data.answer
        for position, entry in zip(evaluated.trajectories, evaluated.outputs, strict=True):
            example = self.data.train[position]
            feedback = self.context.render(
                "gepa_feedback",
                prediction=None if entry.failure else answer.show(entry.value),
                target=answer.show(example.y),
            )
            texts = example.shown, entry.reply.text, user(*feedback).text
            rows.append(dict(zip(("Inputs", "Generated Outputs", "Feedback"), texts, strict=True)))
        return {COMPONENT: rows}

    async def _predict(self, text: str, position: int) -> None:
        place, example = f"evaluate/{digest(text)}/{position}", self.data.train[position]
        prompt = self.learner.prompt(text)
        (reply,) = await self.learner.predict(prompt, place, [example], self._rounds_left)
        self.replies[text, position] = reply

    def _reflect(self, prompt: Any) -> str:
        self.reflections += 1
        tokens, temperature = self.settings.reflection_tokens, self.settings.optimizer_temperature
        request = Request((user(prompt),), tokens, temperature, hints=Hints(self._rounds_left))
        place = f"reflect/{self.reflections}"
        # GEPA takes what there is of a reply that is cut off.
        return self.bridge.wait(lambda: ask_for_text(self.context, place, request, may_be_cut=True))

    @property
    def _rounds_left(self) -> int:
        return max(1, (self.settings.budget - len(self.replies)) // self.settings.batch_size)
