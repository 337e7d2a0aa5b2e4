"""Reading a number, or a list of probabilities, from the text of one output."""

import math
import re
from decimal import Decimal

from vmlbench.parsing import UnreadableError
from vmlbench.parsing.values import bare

_DIGITS = r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+"
_NUMBER = re.compile(
    rf"(?P<digits>[-+]?(?:{_DIGITS}))(?:(?:e| ?[*×x] ?10\^)\(?(?P<exponent>[-+]?\d+)\)?"
    r"| ?/ ?(?P<divisor>-?(?=[\d.]*[1-9])\d+(?:\.\d+)?))?",
    re.IGNORECASE | re.ASCII,
)
_POWER_OF_TEN = re.compile(r"(?<=10)[⁻⁰¹²³⁴-⁹]+")
_FROM_SUPERSCRIPT = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_CURRENCY = re.compile(r"\A([-+]?)(?:[€£¥₹₩]|(?:USD?|EUR|GBP|CHF|CNY|JPY|INR|Rs\.?)(?![a-z])) ?")
# Words that would change a number, make it a bound, or make it the subject of a sentence.
_NO_UNIT = (
    r"or|and|to|if|is|was|when|at|of|not|plus|minus|times|less|more|below|above|over|under|max|min"
    r"|half|thirds?|quarters?|dozens?|hundreds?|thousands?|(?:[mb]|tr)illions?|[mb]n|mio|grand"
    r"|lakhs?|crores?|percent|cents?|squared|cubed|pi|sin|cos|tan|log|exp|input|higher|lower"
)
_UNIT = re.compile(
    rf"(?<=\d)(?: ?[€£¥]| ?°[CF]?| [mgshlLWVAJN]\b|[gLWV]\b| ?(?i:(?!(?:{_NO_UNIT})\b)[a-zµ]{{2,}})"
    r"| ?(?![万亿百或到至倍]|千(?![克米瓦]))[\u4e00-\u9fff]{1,3})(?:[²³]|\^[23])?"
    rf"(?:[ /](?i:(?!(?:{_NO_UNIT})\b)[a-z]+)(?:[²³]|\^[23])?){{0,4}}\Z"
)


def read_number(text: str) -> float:
    """Read a quantity, with or without its unit or currency."""
    return plain_number(_UNIT.sub("", _CURRENCY.sub(r"\1", bare(text))))


def read_integer(text: str) -> float:
    """Read a count. A fraction is a wrong answer, not an unclear one."""
    value = read_number(text)
    return int(value) if value.is_integer() else value


def read_probabilities(text: str, count: int) -> list[float]:
    values = [
        plain_number(item[:-1]) / 100 if item.endswith("%") else plain_number(item)
        for item in re.split(r"\s*[,;]\s*|\s+", bare(text))
    ]
    if len(values) != count or not all(0 <= value <= 1 for value in values):
        raise UnreadableError(f"{text!r} is not {count} probabilities")
    return values


def plain_number(text: str) -> float:
    spelt = _POWER_OF_TEN.sub(lambda power: f"^{power[0].translate(_FROM_SUPERSCRIPT)}", text)
    if match := _NUMBER.fullmatch(spelt):
        digits = _ungrouped(match["digits"])
        value = float(f"{digits}e{match['exponent'] or 0}") / float(match["divisor"] or 1)
        if math.isfinite(value):
            return value
    raise UnreadableError(f"{text!r} is not a number")


def rounds_to(number: float, rounded: float, text: str) -> bool:
    """Tell whether `rounded` is `number` to the decimals that it has in `text`, if it has any."""
    numerals = [_ungrouped(each) for each in re.findall(_DIGITS, text)]
    places = max(
        (len(each.partition(".")[2]) for each in numerals if float(each) == abs(rounded)), default=0
    )
    gap = abs(Decimal(str(number)) - Decimal(str(rounded)))
    return places > 0 and 2 * gap <= Decimal(10) ** -places


def _ungrouped(digits: str) -> str:
    return digits.replace(",", "")
