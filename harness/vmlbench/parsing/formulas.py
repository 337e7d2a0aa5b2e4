"""Reading a formula, in Python or as mathematics is typed. Nothing here evaluates one."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from vmlbench.parsing import UnreadableError, input_aliases
from vmlbench.parsing.fields import Field
from vmlbench.parsing.input_aliases import MAX_SYMBOL

MATH = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "exp", "log", "log2", "log10", "sqrt")
FUNCTIONS = {**dict.fromkeys((*MATH, "abs"), 1), "min": 2, "max": 2, "pow": 2}  # By arity.
MAX_LENGTH = 400
MAX_DEPTH = 50

FORMULA = Field(r"(?:new )?formula|公式")
_LEFT_SIDE = re.compile(r"(?<!\w)(?:y|[fy]\([\w, ]*\))\s*=\s*")
_OUTPUT = r"[^\W\d]\w*(?:\([\w, ]*\))?\s*=\s*"  # Under any name, as in `F =` or `V(t) =`.
_BRACED = r"\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
_FRACTION = re.compile(rf"\\[dt]?frac{_BRACED}{_BRACED}")
_SPELLINGS = {
    r"\\(?:text|mathrm|operatorname)\{([^{}]*)\}": r" \1",
    r"\\(?:left|right|(?=_))|\b(?:math|np|numpy)\.": "",
    r"(?<=[^\W\d])_(?:\{(\d+)\}|(\d))": r"\1\2",
    r"\bX(?=\d)": "x",
    r"\\[,;! ]": " ",
    "÷": "/",
    "½": "(1/2)",
    r"√(\w+)": r" sqrt(\1)",
    "√": " sqrt",
    r"\bpower(?=\()": "pow",
    r"\\cdot|\\times|[·×⋅]": "*",
    r"\\(?=[a-z])": " ",
    r"\\(?=\*)": "",
    r"\|([^|]+)\|": r" abs(\1)",
    "[π𝜋]": " pi ",
    r"\b(sin|cos|tan)\^(\d) ?(\([^()]*\))": r"\1\3^\2",
    r"\^": "**",
    "[−–]": "-",
    r"\{|(?<!\w)\[": "(",
    r"[}\]]": ")",
    r"\bln\b": "log",
    r"\barctan\b": "atan",
}
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_SUPERSCRIPTS = dict(zip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", strict=True))
_USUAL_CONSTANT = re.compile(r"[a-ekA-EK]\d*|pi")
_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[^\W\d]\w*|\*\*|\S")
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.USub, ast.UAdd)
# What follows a formula: a comment, a new sentence, or a clause of words that offers no other.
_REMARK = re.compile(r" #|<br>|\. +[A-Z][a-z]| +\(?(?:where|with)\b|[,;] +[a-z]{3,} [a-z]+\b")


def read_formula(
    text: str, inputs: Sequence[str], columns: Sequence[str] = (), prior: str = ""
) -> str:
    """Return the right side of the reply's formula as Python. Other names are its constants.

    An input may also go by a name from its column, from the prior or from the reply.
    """
    side = _respelled(_right_side(text))
    aliases = input_aliases.described(inputs, columns, prior) | input_aliases.defined(inputs, text)
    aliases = {k: each for k, each in aliases.items() if k not in (*FUNCTIONS, *inputs, "pi")}
    tokens = _TOKEN.findall(input_aliases.with_words_replaced(side, aliases))
    factors = [part for token in tokens for part in _factors(token, inputs) if part.strip("*")]
    symbols = {
        symbol: name
        for symbol, name in aliases.items()
        if len(symbol) <= MAX_SYMBOL and not _is_constant(symbol, name, factors)
    }
    parts = [part for token in _with_inputs(tokens, symbols) for part in _factors(token, inputs)]
    try:
        tree = ast.parse(" ".join(_with_products(parts)), mode="eval").body
    except (SyntaxError, ValueError):
        raise UnreadableError(f"{side!r} is not a formula") from None
    _check(tree, inputs)
    _check_no_input_is_missed(tree, inputs, have_names=bool(aliases))
    return ast.unparse(tree)


def _right_side(text: str) -> str:
    text = text[fields[-1].end() :] if (fields := FORMULA.find(text)) else text
    if fields and not _LEFT_SIDE.search(text):
        text = re.sub(rf"\A(?:[\s`$*]|\\[(\[])*{_OUTPUT}", "y = ", text)
    lines = [line for line in text.splitlines() if _LEFT_SIDE.search(line)]
    if not lines or (len(lines) > 1 and not fields):
        raise UnreadableError("the reply doesn't give one formula")
    side = _REMARK.split(_LEFT_SIDE.split(lines[0], maxsplit=1)[1])[0]
    side = re.sub(rf"\A{_OUTPUT}", "", side)  # As in `y = f(x) = 2x`.
    side = side.strip(" `$*.,;").removesuffix("\\)").removesuffix("\\]")
    if len(side) > MAX_LENGTH:
        raise UnreadableError("the formula is too long")
    return side


def _respelled(side: str) -> str:
    """Turn LaTeX and mathematical characters into Python's."""
    side = re.sub(
        f"[{''.join(_SUPERSCRIPTS)}]+",
        lambda power: "^" + "".join(_SUPERSCRIPTS[each] for each in power[0]) + " ",
        side.translate(_SUBSCRIPTS),
    )
    while _FRACTION.search(side):
        side = _FRACTION.sub(r"((\1)/(\2))", side)
    for pattern, plain in _SPELLINGS.items():
        side = re.sub(pattern, plain, side)
    return side


def _is_constant(symbol: str, name: str, factors: Sequence[str]) -> bool:
    """Beside x1, its symbol is a constant in `m * x1` or `x1 ** m`, or as a usual one like `C`."""
    is_attached = any({*pair} == {symbol, name} for pair in pairwise(factors))
    return is_attached or (name in factors and bool(_USUAL_CONSTANT.fullmatch(symbol)))


def _with_inputs(tokens: Sequence[str], symbols: Mapping[str, str]) -> Iterator[str]:
    """Put inputs in place of their symbols, also in a word with one constant, such as `nRT`."""
    for n, token in enumerate(tokens):
        parts = [token] if token in symbols else re.findall(r"\w\d*", token)
        constants = sum(part not in symbols for part in parts)
        if token.startswith((*FUNCTIONS, "pi")) or constants > 1 or constants == len(parts):
            yield token
            continue
        # `t/RC` and `v/2g` divide by the whole product, but `1/2mv` doesn't.
        *_, numerator, before, last = "", "", "", *tokens[:n]
        in_divisor = before == "/" and _is_number(last) and numerator != "1"
        for place, part in enumerate(parts):
            if in_divisor or (place and last == "/"):
                yield "/"
            yield symbols.get(part, part)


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


def _check_no_input_is_missed(tree: ast.expr, inputs: Sequence[str], *, have_names: bool) -> None:
    """An unknown name may stand for an input that is left out. As a constant, it would hide it."""
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    if names.isdisjoint(inputs) or (have_names and not names.issuperset(inputs)):
        known = {*inputs, *FUNCTIONS, *input_aliases.CONSTANTS}
        for name in sorted(names - known):
            if not _USUAL_CONSTANT.fullmatch(name):
                raise UnreadableError(f"{name} may be an input or a constant")
