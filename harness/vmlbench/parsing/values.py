"""Reading a number, a label or a list of probabilities from the text of one field."""

import math
import re
from collections.abc import Sequence
from typing import TypeVar

from vmlbench.parsing import UnreadableError

LabelT = TypeVar("LabelT", bound=int | str)

# Not NFKC, which would turn 3² into 32.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–【】。、“”‘’\u3000\u00a0≈", "--[].,\"\"''  ="
)
_LATEX_WRAPPER = re.compile(r"\\(?:boxed|text|mathbf)\{([^{}]*)\}")
_LATEX_NOISE = re.compile(r"\\left|\\right|\\[()\[\]]|\$")
_CONNECTIVE = re.compile(r"\A(?:so|therefore|thus),? ", re.IGNORECASE)
_PREDICTING = (  # As in "The model predicts the output as".
    r"(?:I|I'm|the model) (?:will |has |currently )?(?:predict(?:s|ing)?|provide|reached) "
    r"(?:(?:a|the) (?:output|prediction|value) (?:of|as) )?"
)
_NAMING = (  # As in "The predicted value is".
    r"(?:the )?(?:(?:predicted|final|output(?= (?:class|label|value))) )?"
    r"(?:(?:class label|class|label|output|answer|result|value|prediction|类别|标签)"
    r"(?: (?:of|made by) the (?:\w+ )?model)?(?: is| would be| will be|为|是)? ?:?\s*)?"
)
_LEAD_IN = re.compile(
    rf"(?:{_PREDICTING}|{_NAMING})(?:approximately |about |约|~ ?)?", re.IGNORECASE
)
# An afterthought: words in parentheses or after the end of the clause, or what a label stands for.
_REMARK = re.compile(
    r"(?: ?\((?:\d+ (?=(?:for|represents|means|indicates|denotes) ))?|[.,;] | - "
    r"| with \w+ (?=decimal))"
    r"(?!(?:sin|cos|tan|exp|log|sqrt)\b)(?:[a-z]{2,}|[\u4e00-\u9fff]).*",
    re.IGNORECASE | re.DOTALL,
)
_HEDGE = re.compile(
    r"\b(?:or|if|otherwise|unless|but|maybe|else|plus|minus|times"
    r"|actually|wait|correction|instead|rather|sorry)\b|或|如果|否则",
    re.IGNORECASE,
)
_OUTPUT_NAME = re.compile(r"|y|ŷ|y_hat|f\([\w.-]+\)", re.IGNORECASE)
_FUNCTION = r"sin|cos|tan|exp|log|ln|sqrt|abs|pi|\\times|\\cdot|input|x"
_ARITHMETIC = re.compile(rf"(?=.*\d)(?:[\d\s.+*/^ˆ×·²³()\[\]-]|{_FUNCTION})+", re.IGNORECASE)
_DIGITS = r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+"
_NUMBER = re.compile(
    rf"(?P<digits>[-+]?(?:{_DIGITS}))"
    r"(?:(?:e| ?(?:[*×x]|\\times) ?10\^\{?)(?P<exponent>[-+]?\d+)\}?| ?/ ?(?P<divisor>[1-9]\d*))?",
    re.IGNORECASE | re.ASCII,
)
_UNIT = re.compile(
    r"(?<=\d)(?: (?!(?:or|and|to|half|dozen|hundred|thousand|[mb]illion)s?\b)[a-z]{2,}){1,5}$",
    re.IGNORECASE,
)
_PAIRS = {"[": "]", "(": ")", "{": "}", "<": ">", '"': '"', "'": "'", "*": "*", "_": "_", "`": "`"}


def read_number(text: str) -> float:
    return _number(_bare(text))


def read_integer(text: str) -> float:
    """Read a count, with or without its unit. A fraction is a wrong answer, not an unclear one."""
    value = _number(_UNIT.sub("", _bare(text)))
    return int(value) if value.is_integer() else value


def read_label(text: str, labels: Sequence[LabelT]) -> LabelT:
    """Read one of `labels`: integers by their value, and texts in any letter case."""
    names = {label: str(label) for label in labels}
    for reading in (str.strip, _unwrapped, _bare):
        written = reading(text)
        exact = [label for label, name in names.items() if name == written]
        alike = [label for label, name in names.items() if name.casefold() == written.casefold()]
        if len(matches := exact or alike) == 1:
            return matches[0]
    number = read_number(text)
    for label in labels:
        if label == number:
            return label
    raise UnreadableError(f"{text!r} is not one of the labels")


def read_probabilities(text: str, count: int) -> list[float]:
    items = re.split(r"\s*[,;]\s*|\s+", _bare(text))
    values = [_number(item[:-1]) / 100 if item.endswith("%") else _number(item) for item in items]
    if len(values) != count or not all(0 <= value <= 1 for value in values):
        raise UnreadableError(f"{text!r} is not {count} probabilities")
    return values


def _number(text: str) -> float:
    if match := _NUMBER.fullmatch(text):
        digits = match["digits"].replace(",", "")
        value = float(f"{digits}e{match['exponent'] or 0}") / float(match["divisor"] or 1)
        if math.isfinite(value):
            return value
    raise UnreadableError(f"{text!r} is not a number")


def _bare(text: str) -> str:
    """Strip what surrounds a value: decoration, a lead-in, working and an afterthought."""
    text = _LATEX_NOISE.sub("", text.translate(_TO_ASCII).replace("\\approx", "="))
    text = _CONNECTIVE.sub("", _unwrapped(_LATEX_WRAPPER.sub(r"\1", text)))
    if (remark := _REMARK.search(text)) and not _HEDGE.search(remark[0]):
        text = text[: remark.start()]
    *working, result = _LEAD_IN.sub("", _unwrapped(text), count=1).split("=")
    for side in map(str.strip, working):
        if not (_OUTPUT_NAME.fullmatch(side) or _ARITHMETIC.fullmatch(side)):
            raise UnreadableError(f"{text!r} is not one value")
    return _unwrapped(result)


def _unwrapped(text: str) -> str:
    text = text.strip().removesuffix(".").strip()
    while len(text) > 1 and _PAIRS.get(text[0]) == text[-1]:
        text = text[1:-1].strip().removesuffix(".")
    # Emphasis that opened before the field's name closes after its value.
    return text.removesuffix("**").removesuffix("`")
