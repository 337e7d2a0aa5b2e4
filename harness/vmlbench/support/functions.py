"""Telling when a function was edited."""

import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType

from vmlbench.support.hashing import digest

_CONSTANT = str | int | float


def function_digest(function: FunctionType) -> str:
    """Digest a function's code, and the texts, numbers and functions of its module that it uses."""
    return digest([*_ingredients(function, set())])


def _ingredients(function: FunctionType, seen: set[FunctionType]) -> Iterator[str]:
    if function in seen:
        return
    seen.add(function)
    blocks = [*_blocks(function.__code__)]
    names = [name for block in blocks for name in block.co_names]
    try:
        yield inspect.getsource(function)
    except OSError:  # It was typed at a prompt, so only its bytecode is left.
        yield from names
        for block in blocks:
            yield block.co_code.hex()
            yield from (repr(each) for each in block.co_consts if not isinstance(each, CodeType))
    enclosed = inspect.getclosurevars(function).nonlocals.values()
    for value in (*map(function.__globals__.get, names), *enclosed, *(function.__defaults__ or ())):
        if isinstance(value, _CONSTANT):
            yield repr(value)
        elif isinstance(value, FunctionType) and value.__module__ == function.__module__:
            yield from _ingredients(value, seen)


def _blocks(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's code with that of its comprehensions and inner functions."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)
