"""What a `Runner` tells its callbacks. Each event holds the id of its run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class StepEnded:
    """A step of training, or a trial of a search, has ended."""

    run: str
    step: int  # From 1. In a search, a step is a trial.
    score: float | None  # On the step's batch, before its update, or the trial's error.


@dataclass(frozen=True)
class DescriptionChanged:
    """A step has given a new description."""

    run: str
    step: int
    description: str


@dataclass(frozen=True)
class RunEnded:
    """Sent once for each run, also one that was found complete or could not start."""

    run: str
    status: str  # `complete`, `incomplete` or `skipped`.
    metrics: Mapping[str, float | None]
    reason: str  # Why it isn't complete.


Event = StepEnded | DescriptionChanged | RunEnded
Callback = Callable[[Event], object]
