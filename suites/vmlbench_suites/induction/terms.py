"""What runs must share to be compared: their models, learner, test and budget."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from vmlbench.methods.icl import ICL
from vmlbench.store.records import models_label, settings_label
from vmlbench_suites.induction.tasks import TERMS

BUDGETS = ("budget_dollars", "budget_tokens")  # The first that is not 0 counts.
# ICL has the settings that every method with a learner has, and no others.
SHARED = ICL.with_settings(TERMS).model_dump(mode="json") | TERMS


@dataclass(frozen=True)
class Terms:
    """A control has only some of them."""

    models: Mapping[str, str]
    learner: Mapping[str, Any]  # With the sizes of the data.
    budget: Mapping[str, float]  # One of `BUDGETS`, or nothing.

    @classmethod
    def of(cls, models: Mapping[str, str], settings: Mapping[str, Any]) -> Self:
        """The size of the training set goes with a budget, so that controls fit any."""
        budget = dict([(key, settings[key]) for key in BUDGETS if settings.get(key)][:1])
        keys = SHARED.keys() - {*BUDGETS} - (set() if budget else {"train_size"})
        learner = {key: settings[key] for key in sorted(keys) if key in settings}
        return cls(models, {"test_size": 0, **learner}, budget)

    def fits(self, other: "Terms") -> bool:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return all(mine.items() <= theirs.items() for mine, theirs in pairs)

    @property
    def departures(self) -> dict[str, Any]:
        return {k: v for k, v in {**self.learner, **self.budget}.items() if v != SHARED[k]}

    @property
    def limit(self) -> float:
        return sum(self.budget.values())

    @property
    def unit(self) -> str:
        return "dollars" if "budget_dollars" in self.budget else "tokens"

    def amount(self, value: float) -> str:
        return f"${value:.3g}" if self.unit == "dollars" else f"{value:,.0f} tokens"

    @property
    def title(self) -> str:
        own = {key: value for key, value in self.departures.items() if key not in BUDGETS}
        parts = [models_label(self.models) or "No LLM"]
        if self.budget:
            parts.append(f"budget {self.amount(self.limit)}")
        if size := own.pop("test_size", 0):
            parts.append(f"smaller test ({size} items at most)")
        return ", ".join(parts) + (f" [{settings_label(own)}]" if own else "")
