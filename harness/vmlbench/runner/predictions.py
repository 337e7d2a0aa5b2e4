"""Keeping the test predictions of a method whose details don't hold them. Verdicts need them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from vmlbench.learning.dataset import Tested
from vmlbench.method import Outcome
from vmlbench.methods.supervised import trace_of
from vmlbench.methods.trace import Test, Trace
from vmlbench.store.files import write_json
from vmlbench.store.runs import PREDICTIONS


def keep_predictions(folder: Path, outcome: Outcome, scored: Mapping[float, Tested]) -> None:
    """Of the tests that the run scored, keep the one whose score it reports."""
    for score, (data, predictions) in scored.items():
        if (
            not isinstance(outcome.details, Trace)
            and outcome.metrics.get(data.metric.name) == score
        ):
            trace = trace_of(data, [Test(0, predictions, score)])
            with suppress(TypeError):  # A user's kind of answer may have no form in JSON.
                write_json(folder / PREDICTIONS, to_builtins(trace, enc_hook=_plain))


def _plain(value: Any) -> Any:
    """Turn NumPy's numbers and arrays into Python's."""
    if not hasattr(value, "tolist"):
        raise TypeError
    return value.tolist()
