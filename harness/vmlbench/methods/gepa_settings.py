"""The settings that the method `gepa` and its search share."""

from collections.abc import Sequence

from pydantic import Field

from vmlbench.learning.dataset import Dataset, Example
from vmlbench.methods.learner import LearnerMethod
from vmlbench.methods.supervised import HoldoutShare, held_out


class GepaSettings(LearnerMethod, frozen=True):
    budget: int = Field(
        default=220, ge=1, le=1_000_000, description="No iteration starts after so many calls."
    )
    holdout: int = Field(default=20, ge=1, description="Training examples that rank candidates.")
    holdout_share: HoldoutShare = 0
    batch_size: int = Field(default=3, ge=1, description="Examples behind each reflection.")
    optimizer_temperature: float = Field(
        default=0.7, ge=0, le=2, description="The optimizer's sampling temperature."
    )
    reflection_tokens: int = Field(default=4096, ge=1, description="The longest reflection.")

    def split(self, data: Dataset) -> tuple[Sequence[Example], Sequence[Example]]:
        return data.split(held_out(data, self.holdout, self.holdout_share))

    def theta(self, description: str, *, with_prior: bool = True) -> str:
        """GEPA rewrites all that is given."""
        return description or self.given
