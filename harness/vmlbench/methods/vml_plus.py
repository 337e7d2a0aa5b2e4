"""VML+ for text: the VML loop with the settings that make the most of a budget."""

from pydantic import Field

from vmlbench.methods.supervised import HoldoutShare
from vmlbench.methods.vml import VML


class VMLPlus(VML, frozen=True):
    """Developed on six tasks, with benchmarks/arena_dev.py."""

    name = "vml-plus"

    concise: bool = True
    examples: int = Field(default=3, ge=0)
    racing: bool = True
    reuse: bool = True
    batch_size: int = Field(default=6, ge=1)
    candidates: int = Field(default=4, ge=1, le=1000)
    holdout: int = Field(default=20, ge=0)
    holdout_share: HoldoutShare = 0.67
    patience: int = Field(default=8, ge=0)
    optimizer_tokens: int = Field(default=96, ge=1)
