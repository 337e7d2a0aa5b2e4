"""In-context learning: the whole training set in the prompt, and a call for each test input."""

from vmlbench.context import Context
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import Learner, LearnerMethod, estimate_calls, scored_test, values
from vmlbench.methods.trace import Point, Test, Trace


class ICL(LearnerMethod, frozen=True):
    name = "icl"

    def templates(self) -> list[str]:
        return super().templates() + self.in_prompt_set("icl")

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        return [estimate_calls("learner", len(data.test), [*data.train, data.test[0]], 0, 150)]

    async def run(self, context: Context[Dataset]) -> Outcome:
        data = context.data
        prompt = context.render(
            "icl",
            definition=self.definition,
            prior=self.prior,
            answer=data.answer,
            examples=[(example.shown, data.answer.show(example.y)) for example in data.train],
        )
        replies = await Learner(context, self).predict(prompt, "test/0", data.test)
        trace = Trace(
            Point.of(data.train), Point.of(data.test), [Test.of(0, data, values(replies))]
        )
        return Outcome(scored_test(data, replies), trace)
