"""A task: data to work on and a metric to be judged by."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar


class Data(Protocol):
    @property
    def digests(self) -> dict[str, str]:
        """Digests of the content. Only the one named `train` may depend on the seed."""


DataT = TypeVar("DataT", bound=Data, covariant=True)


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    is_loss: bool  # Lower is better. Otherwise it is a share from 0 to 1, and higher is better.
    heavy_tailed: bool = False  # Compared by its logarithm.


MSE = Metric("test_mse", "MSE", is_loss=True, heavy_tailed=True)
ACCURACY = Metric("test_accuracy", "Acc.", is_loss=False)


@dataclass(frozen=True, eq=False)
class Task(Generic[DataT]):
    name: str
    metric: Metric
    load: Callable[[int, Path | None], DataT]  # From a seed and the folder of `--data-dir`.
    # The protocol's settings for this task. A method takes those that it has.
    settings: Mapping[str, Any] = field(default_factory=dict)
    # Tells, from the folder of `--data-dir`, whether `load` can do without a download.
    available: Callable[[Path | None], bool] = field(default=lambda data_dir: True)
