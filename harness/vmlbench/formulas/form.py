"""A formula's form: a sum of terms, each with a coefficient, and a constant."""

import ast
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

MAX_FIXED_POWER = 9  # A whole or half power up to this is part of the form.


@dataclass(frozen=True)
class Form:
    terms: tuple[str, ...]  # Python, with `{}` for each constant inside a term.
    guesses: tuple[float, ...]  # For those constants, in order.

    @classmethod
    def of(cls, formula: str, inputs: Sequence[str]) -> Self:
        """Free the constants of a formula that `read_formula` gave. Its numbers are guesses."""
        terms: list[tuple[str, list[float]]] = []
        for term in _terms(ast.parse(formula, mode="eval").body, inputs):
            freeing = _Freeing(inputs)
            text = ast.unparse(freeing.visit(term))
            if freeing.guesses or (text, []) not in terms:
                terms.append((text, freeing.guesses))
        terms.sort(key=lambda term: (-len(term[0]), term))
        guesses = tuple(guess for _, own in terms for guess in own)
        return cls(tuple(text for text, _ in terms), guesses)

    @property
    def size(self) -> int:
        """The number of constants to fit."""
        return len(self.terms) + len(self.guesses) + 1

    def filled(self, constants: Sequence[object]) -> list[str]:
        values = iter(constants)
        return [t.format(*(next(values) for _ in range(t.count("{}")))) for t in self.terms]

    def written(self, constants: Sequence[float], coefficients: Sequence[float]) -> str:
        """Write the formula with its numbers. The last coefficient stands alone."""
        *factors, offset = map(_number, coefficients)
        terms = self.filled([f"({_number(constant)})" for constant in constants])
        products = [f"{factor} * {term}" for factor, term in zip(factors, terms, strict=True)]
        text = ast.unparse(ast.parse(" + ".join([*products, offset])))
        return text.replace("+ -", "- ").replace("- -", "+ ").replace(" * 1 / ", " / ")


def _number(value: float) -> str:
    return f"{value:.5g}"


def _varies(node: ast.expr, inputs: Sequence[str]) -> bool:
    return any(isinstance(part, ast.Name) and part.id in inputs for part in ast.walk(node))


def _terms(node: ast.expr, inputs: Sequence[str]) -> Iterator[ast.expr]:
    """Yield the terms of a sum without their constant factors, and none that is constant."""
    match node:
        case _ if not _varies(node, inputs):
            parts = []
        case ast.UnaryOp(_, operand):
            parts = [operand]
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            parts = [left, right]
        case ast.BinOp(left, ast.Mult(), right) if not _varies(left, inputs):
            parts = [right]
        case ast.BinOp(left, ast.Mult() | ast.Div(), right) if not _varies(right, inputs):
            parts = [left]
        case _:
            parts = []
            yield _unscaled(node, inputs)
    for part in parts:
        yield from _terms(part, inputs)


def _unscaled(node: ast.expr, inputs: Sequence[str]) -> ast.expr:
    """Drop the constant that leads a product or a quotient, as in `a * x1 * x2` or `a / x`."""
    match node:
        case ast.BinOp(left, ast.Mult(), right) if not _varies(left, inputs):
            return right
        case ast.BinOp(left, ast.Mult() | ast.Div() as op, right):
            return ast.BinOp(_unscaled(left, inputs), op, right)
    return node if _varies(node, inputs) else ast.Constant(1)


class _Freeing(ast.NodeTransformer):
    """Puts a blank in place of each constant part, and notes a guess at its value."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self.inputs = inputs
        self.guesses: list[float] = []

    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.expr() if not _varies(node, self.inputs):
                self.guesses.append(_guess(node))
                return ast.Name("{}")
            case ast.Call(ast.Name("pow"), [base, power]):
                return self.visit(ast.BinOp(base, ast.Pow(), power))
            case ast.Call(function, arguments):
                return ast.Call(function, [self._part(each) for each in arguments], [])
            case ast.BinOp(ast.Name("e"), ast.Pow(), power):
                return ast.Call(ast.Name("exp"), [self._part(power)], [])
            case ast.BinOp(base, ast.Pow(), power) if _is_fixed_power(power):
                return ast.BinOp(self._part(base), ast.Pow(), power)
            case ast.BinOp(ast.Constant(1) as one, ast.Div(), divisor):
                return ast.BinOp(one, ast.Div(), self._part(divisor))
        return self.generic_visit(node)

    def _part(self, node: ast.expr) -> ast.expr:
        freed = self.visit(node)
        assert isinstance(freed, ast.expr)
        return freed


def _is_fixed_power(node: ast.expr) -> bool:
    power = node.operand if isinstance(node, ast.UnaryOp) else node
    value = power.value if isinstance(power, ast.Constant) else None
    return isinstance(value, int | float) and value <= MAX_FIXED_POWER and value % 0.5 == 0


def _guess(node: ast.expr) -> float:
    """Return a constant part's value where it is a plain number or a multiple of pi, or else 1."""
    match node:
        case ast.Constant(int() | float() as value) if value < 1e100:
            return float(value)
        case ast.Name("pi"):
            return math.pi
        case ast.UnaryOp(ast.USub(), operand):
            return -_guess(operand)
        case ast.BinOp(ast.Constant() as left, ast.Mult(), ast.Name("pi")):
            return _guess(left) * math.pi
    return 1.0
