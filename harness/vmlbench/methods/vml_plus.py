"""VML+ for text: the VML loop with the settings that make the most of a budget."""

from pydantic import Field

from vmlbench.methods.supervised import HoldoutShare
from vmlbench.methods.vml import VML


class VMLPlus(VML, frozen=True):
    name = "vml-plus"

    holdout: int = Field(default=20, ge=0)
    holdout_share: HoldoutShare = 0.67
    reuse: bool = True
