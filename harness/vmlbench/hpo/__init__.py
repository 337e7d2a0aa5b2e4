"""Hyperparameter search: spaces, searchers, the tuning loop and an Optuna sampler."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vmlbench.hpo.sampler import LLMSampler as LLMSampler


def __getattr__(name: str) -> Any:
    if name != "LLMSampler":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from vmlbench.hpo.sampler import LLMSampler  # It imports Optuna.

    return LLMSampler
