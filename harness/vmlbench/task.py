"""A task: data to work on and a metric to be judged by."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel


class Data(Protocol):
    @property
    def digests(self) -> dict[str, str]:
        """Digests of the content. Only the one named `train` may depend on the seed."""


DataT = TypeVar("DataT", bound=Data, covariant=True)
Compute = Callable[[Sequence[Any], Sequence[Any]], float]  # From targets and predictions.


@dataclass(frozen=True)
class Metric:
    """All that vmlbench knows of a score."""

    name: str  # Its key in a run's results.
    title: str
    is_loss: bool  # Lower is better.
    heavy_tailed: bool = False  # Compared by its logarithm.
    _: KW_ONLY
    compute: Compute | None = None  # None where the method itself reports the score.
    percent: bool | None = None  # Shown as a percentage. By default, all but a loss is.
    # With a larger share unanswered, a score fails and ranks last. What is scored in place of the
    # missing answers would decide it, and could beat a model that tried.
    max_unanswered: float = 0.1
    takes_missing: bool = False  # `compute` gets None for a missing answer, not a stand-in.
    floor: float = 0.0  # Heavy-tailed errors below it are rounding, and compare as equal.

    @property
    def is_percent(self) -> bool:
        return not self.is_loss if self.percent is None else self.percent

    @property
    def sign(self) -> int:
        """The factor that makes a better score the higher one."""
        return -1 if self.is_loss else 1


def mean_squared_error(targets: Sequence[float], predictions: Sequence[float]) -> float:
    errors = [y - y_hat for y, y_hat in zip(targets, predictions, strict=True)]
    # Unlike `**` and `fmean`, this overflows to infinity and doesn't raise.
    return sum(error * error for error in errors) / len(errors)


def accuracy(targets: Sequence[Any], predictions: Sequence[Any]) -> float:
    return fmean(y == y_hat for y, y_hat in zip(targets, predictions, strict=True))


MSE = Metric("test_mse", "MSE", is_loss=True, heavy_tailed=True, compute=mean_squared_error)
# A missing answer is a wrong one, so no share of them can flatter it.
ACCURACY = Metric("test_accuracy", "Acc.", is_loss=False, compute=accuracy, max_unanswered=1)


@dataclass(frozen=True, eq=False)
class Task(Generic[DataT]):
    """Data to work on, and a metric to be judged by."""

    name: str
    metric: Metric
    # From a seed and the folder of `--data-dir`. It takes any `options` by keyword.
    load: Callable[..., DataT]
    # The protocol's settings for this task. A method takes those that it has.
    settings: Mapping[str, Any] = field(default_factory=dict)
    # Tells, from the folder of `--data-dir`, whether `load` can do without a download.
    available: Callable[[Path | None], bool] = field(default=lambda data_dir: True)
    # Its fields are settings of the data. Runs store them beside the method's.
    options: "type[BaseModel] | None" = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "load", partial(_load_scored, self.load, self.metric))

    def options_in(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return the value of each option: the one in `settings`, or else its default."""
        if not self.options:
            return {}
        from vmlbench.support.validation import validated

        given = {key: settings[key] for key in self.options.model_fields if key in settings}
        return validated(self.options, given, "setting").model_dump(mode="json")


def _load_scored(
    load: Callable[..., Any], metric: Metric, seed: int, data_dir: Path | None, **options: Any
) -> Any:
    """Hand the task's metric to data that scores predictions, as a `Dataset` does."""
    data = load(seed, data_dir, **options)
    return data.scored_by(metric) if hasattr(data, "scored_by") else data
