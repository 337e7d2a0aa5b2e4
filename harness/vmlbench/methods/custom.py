"""A function as the optimizer of the VML loop."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, Self, overload

from pydantic import model_validator

from vmlbench.errors import UsageError
from vmlbench.methods.parts.base import Proposer
from vmlbench.methods.parts.function import FunctionProposer
from vmlbench.methods.vml import VML
from vmlbench.support.functions import function_digest

Improve = Callable[..., Any]


@overload
def optimizer(function: Improve, /) -> type[VML]: ...
@overload
def optimizer(*, calls: int = 1, predictions: bool = True) -> Callable[[Improve], type[VML]]: ...
def optimizer(
    function: Improve | None = None, /, *, calls: int = 1, predictions: bool = True
) -> type[VML] | Callable[[Improve], type[VML]]:
    """Make a method like `VML`, with the function's name, whose updates come from the function.

    It gets the description and a `ScoredBatch`, and returns the new description, or None to keep
    the old one. If it has a third parameter, that is `ask(prompt)`, which returns the reply of
    the optimizer's model. `calls` says how often it asks, for estimates. With `predictions=False`
    the learner is not paid to predict the batch.
    """
    if function is None:
        return partial(_method, calls=calls, predictions=predictions)
    return _method(function, calls, predictions)


def _method(function: Improve, calls: int, predictions: bool) -> type[VML]:
    parameters = inspect.signature(function).parameters.values()
    required = sum(parameter.default is parameter.empty for parameter in parameters)
    if not inspect.isfunction(function) or required not in (2, 3) or calls < 1:
        raise UsageError(
            "An optimizer is a function of (description, batch) or (description, batch, ask), "
            "and its `calls` are 1 or more."
        )

    code = int(function_digest(function), 16) >> 33

    class Custom(VML, frozen=True):
        __doc__ = function.__doc__
        name = function.__name__.lower().strip("<_>").replace("_", "-")
        version = code

        @model_validator(mode="after")
        def _has_one_proposer(self) -> Self:
            if self.formula or self.indirect or self.concise:
                raise ValueError(
                    "its function makes the updates, so drop formula, indirect and concise"
                )
            return self

        def proposer(self) -> Proposer:
            return FunctionProposer(
                function, calls if required == 3 else 0, self.sampling, predictions
            )

    return Custom
