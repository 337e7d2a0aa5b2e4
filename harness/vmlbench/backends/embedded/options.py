"""What `Model.options` may hold for an embedded model."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from vmlbench.errors import UsageError, unknown


class Options(BaseModel, frozen=True):
    revision: str = "main"
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    dtype: Literal["auto", "bfloat16", "float16", "float32"] = "auto"
    cache_gb: float | None = Field(None, gt=0, allow_inf_nan=False)  # For keys and values.

    @classmethod
    def read(cls, options: dict[str, Any]) -> Self:
        for key in options:
            if key not in cls.model_fields:
                raise unknown("option of an hf: model", key, cls.model_fields)
        try:
            return cls(**options)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(
                f"An hf: model can't have {fault['loc'][0]} = {fault['input']!r}. {fault['msg']}."
            ) from error
