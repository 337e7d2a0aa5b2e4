"""Computing a formula on rows of numbers, in the sandbox."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from vmlbench.formulas.sandbox import SandboxError, session
from vmlbench.learning.answers import Answer
from vmlbench.parsing import UnreadableError
from vmlbench.parsing.formulas import MATH

ROWS_AT_ONCE = 10_000
Function = Callable[[Sequence[float]], list[Any]]  # From constants, to a value or None for a row.

_PROGRAM = """
from math import e, pi, {functions}

def formula(constants, {inputs}):
    return {expression}

def on_rows(constants):
    values = []
    for row in rows:
        try:
            values.append(formula(constants, *row))
        except (ArithmeticError, TypeError, ValueError):
            values.append(None)
    return values
"""


def input_names(count: int) -> list[str]:
    return ["x"] if count == 1 else [f"x{n + 1}" for n in range(count)]


@contextmanager
def function_of(
    expression: str, inputs: Sequence[str], rows: Sequence[Sequence[float]]
) -> Iterator[Function]:
    program = _PROGRAM.format(
        functions=", ".join(MATH), inputs=", ".join(inputs), expression=expression
    )
    with session() as run:
        run(program, rows=[list(map(float, row)) for row in rows])
        yield lambda constants: run("on_rows(constants)", constants=constants)


def apply(description: str, answer: Answer, rows: Sequence[Sequence[float]]) -> list[Any]:
    """Predict by a description `y = …`. A row on which it gives no valid output gets None."""
    name, _, expression = description.partition("=")
    outputs: list[Any] = [None] * len(rows)
    if name.strip() == "y":
        inputs = input_names(max(map(len, rows), default=1))
        for start in range(0, len(rows), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            with suppress(SandboxError), function_of(expression, inputs, rows[part]) as function:
                outputs[part] = [_read(answer, value) for value in function([])]
    return outputs


def _read(answer: Answer, value: object) -> Any:
    with suppress(UnreadableError):
        return None if value is None else answer.read(str(value))
    return None
