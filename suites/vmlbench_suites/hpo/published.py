"""The numbers that the article reports. None of them was measured here."""

from dataclasses import dataclass

SOURCE = "the article Using Large Language Models for Hyperparameter Optimization, with GPT-4 Turbo"
SEARCHES = 20


@dataclass(frozen=True)
class Published:
    error: float | None = None
    beats: int | None = None  # Random searches with a higher best error.


SVC_RANDOM = Published(0.2072)  # The median.
SVC_GPT4_ERROR = 0.2058
SVC_GPT4 = Published(SVC_GPT4_ERROR, 16)
XGBOOST_RANDOM = Published(0.2467)
XGBOOST_GPT4_10 = Published(beats=6)
XGBOOST_GPT4_20 = Published(beats=10)
XGBOOST_FLAML = Published(beats=9)
