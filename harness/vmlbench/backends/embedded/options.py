"""What `Model.options` may hold for an embedded model."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from vmlbench.support.validation import validated


class Options(BaseModel, frozen=True, extra="forbid"):
    revision: str = "main"
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    dtype: Literal["auto", "int8", "bfloat16", "float16", "float32"] = "auto"
    cache_gb: float | None = Field(None, gt=0, allow_inf_nan=False)  # For keys and values.

    @classmethod
    def read(cls, options: dict[str, Any]) -> Self:
        return validated(cls, options, "hf: option")
