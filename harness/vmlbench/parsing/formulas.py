"""Reading a formula, in Python or as mathematics is typed. Nothing here evaluates one."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from vmlbench.parsing import UnreadableError
from vmlbench.parsing.fields import Field

MATH = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "exp", "log", "log2", "log10", "sqrt")
FUNCTIONS = {**dict.fromkeys((*MATH, "abs"), 1), "min": 2, "max": 2, "pow": 2}  # By arity.
MAX_LENGTH = 400
MAX_DEPTH = 50

FORMULA = Field(r"(?:new )?formula|公式")
_LEFT_SIDE = re.compile(r"(?<!\w)(?:y|f\([\w, ]*\))\s*=\s*")
_SPELLINGS = {
    r"\\(?:left|right)|\b(?:math|np|numpy)\.|(?<=x)_(?=\d)": "",
    r"\\cdot|\\times|[·×⋅]": "*",
    r"\\(?=[a-z])": " ",
    r"\\(?=\*)": "",
    r"\|([^|]+)\|": r" abs(\1)",
    "[π𝜋]": " pi ",
    r"\b(sin|cos|tan)\^(\d)(\([^()]*\))": r"\1\3^\2",
    r"\^": "**",
    "²": "**2",
    "³": "**3",
    "[−–]": "-",
    r"\{": "(",
    r"\}": ")",
    r"\bln\b": "log",
    r"\barctan\b": "atan",
}
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[^\W\d]\w*|\*\*|\S")
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.USub, ast.UAdd)
# What follows a formula: a comment, a new sentence, or a clause of words that offers no other.
_REMARK = re.compile(r" #|<br>|\. +[A-Z][a-z]| +\(?(?:where|with)\b|[,;] +[a-z]{3,} [a-z]+\b")


def read_formula(text: str, inputs: Sequence[str]) -> str:
    """Return the right side of the reply's formula as Python. Other names are its constants."""
    text = text[fields[-1].end() :] if (fields := FORMULA.find(text)) else text
    lines = [line for line in text.splitlines() if _LEFT_SIDE.search(line)]
    if not lines or (len(lines) > 1 and not fields):
        raise UnreadableError("the reply doesn't give one formula")
    side = _REMARK.split(_LEFT_SIDE.split(lines[0], maxsplit=1)[1])[0]
    side = re.sub(rf"\A{_LEFT_SIDE.pattern}", "", side)  # As in `y = f(x) = 2x`.
    side = side.strip(" `$*.,;").removesuffix("\\)").removesuffix("\\]")
    if len(side) > MAX_LENGTH:
        raise UnreadableError("the formula is too long")
    side = side.translate(_SUBSCRIPTS)
    for pattern, plain in _SPELLINGS.items():
        side = re.sub(pattern, plain, side)
    tokens = [part for token in _TOKEN.findall(side) for part in _factors(token, inputs)]
    try:
        tree = ast.parse(" ".join(_with_products(tokens)), mode="eval").body
    except (SyntaxError, ValueError):
        raise UnreadableError(f"{side!r} is not a formula") from None
    _check(tree, inputs)
    return ast.unparse(tree)


def _factors(token: str, inputs: Sequence[str]) -> list[str]:
    """Split a product that is written as one word, such as `ax` or `bx1x2`."""
    names = "|".join(sorted(inputs, key=len, reverse=True))
    if re.fullmatch(rf"(?:[^\W\d_xX]\d?)?(?:{names})+", token):
        return re.findall(rf"{names}|\w\d?", token)
    return [token]


def _with_products(tokens: Sequence[str]) -> Iterator[str]:
    for left, right in pairwise(["", *tokens]):
        ends = left == ")" or (_is_operand(left) and left not in FUNCTIONS)
        if ends and (right == "(" or _is_operand(right)):
            words = left.isalpha() and len(left) > 1 and left != "pi"
            if words or (left in ("f", "g") and right == "(") or _is_number(right):
                raise UnreadableError(f"{left} {right} is neither a product nor a known function")
            yield "*"
        yield right


def _is_number(token: str) -> bool:
    return token.lstrip(".")[:1].isdecimal()


def _is_operand(token: str) -> bool:
    return token.isidentifier() or _is_number(token)


def _check(node: ast.expr, inputs: Sequence[str], depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise UnreadableError("the formula is nested too deeply")
    match node:
        case ast.BinOp(left, op, right) if isinstance(op, _OPERATORS):
            parts = [left, right]
        case ast.UnaryOp(op, operand) if isinstance(op, _OPERATORS):
            parts = [operand]
        case ast.Call(ast.Name(name), parts, []) if FUNCTIONS.get(name) == len(parts):
            pass
        case ast.Constant(int() | float()):
            parts = []
        case ast.Name(name) if name in inputs or not _is_reserved(name):
            parts = []
        case _:
            raise UnreadableError("the formula has an unknown name or operation")
    for part in parts:
        _check(part, inputs, depth + 1)


def _is_reserved(name: str) -> bool:
    """Tell whether a name would be taken for an input, the output or a function."""
    return name in FUNCTIONS or bool(re.fullmatch(r"[xX]\d*|y", name))
