"""Parting one value from what surrounds it: decoration, a lead-in, working and an afterthought."""

import re

from vmlbench.parsing import UnreadableError
from vmlbench.parsing.latex import BOX

NUMERAL = re.compile(r"\d+(?:\.\d+)?")
_SIGNED = re.compile(rf"(?:(?<![a-z\d)])-)?{NUMERAL.pattern}", re.IGNORECASE)
OPERATION = re.compile(r"[\w)] ?(?:[-−+*/×÷·^]+ ?[-\d(.a-z$€]|[²³])|\d ?\(-?\d")
# How an afterthought begins that gives a reason, and so may name other values.
EXPLAINS = re.compile(
    r"[\s,;.:(-]*(?:(?:since|because|as(?! long)|which (?:is|means)|where|based|according|given"
    r"|using|rounded|to \w+ decimals?|with \w+ decimals?|this|it is (?:rounded|based)|indicating"
    r"|assuming|calculated|computed|after rounding|meaning|the (?:input|target|model)"
    r"|for (?:the |an )?(?:input|x)|not"
    r"|\d+ (?:for|represents|means|indicates|denotes))\b|因为|保留|其中|根据|四舍五入)",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:or|if|otherwise|unless|but|maybe|else|plus|minus|times|as long as|should be"
    r"|actually|wait|correction|instead|rather|sorry|wrong|incorrect)\b|或|如果|否则",
    re.IGNORECASE,
)
_CONJUNCTION = re.compile(r"\b(?:or|if|but)\b|或|如果", re.IGNORECASE)
# Not NFKC, which would turn 3² into 32.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–—【】。、“”‘’\u3000\u00a0\u202f≈", "---[].,\"\"''   ="
)
_PAIRS = dict(zip(f"[({{<\"'*_`${BOX[0]}", f"])}}>\"'*_`${BOX[1]}", strict=True))
_CONNECTIVE = r"(?:(?:so|therefore|thus|hence),? )?"
_PREDICTING = (  # As in "The model predicts the output as".
    r"(?:I|I'm|the model) (?:will |has |currently )?(?:predict(?:s|ing)?|provide(?= a)|reached) "
    r"(?:(?:a|the) (?:output|prediction|value) (?:of|as) )?"
)
_NAMING = (  # As in "The predicted value is".
    r"\"?(?:the )?(?:(?:predicted|final|output(?= (?:class|label|value))) )?"
    r"(?:(?:class label|class|label|output|answer|result|value|prediction|类别|标签)"
    r"(?: (?:of|made by) the (?:\w+ )?model)?(?: is| would be| will be|为|是)?\"? ?:?\s*)?"
)
LEAD_IN = re.compile(
    rf"{_CONNECTIVE}(?:{_PREDICTING}|{_NAMING})(?:approx(?:imately|\.) |about |约|~ ?)?",
    re.IGNORECASE,
)
_IN_WORDS = r"(?!(?:sin|cos|tan|exp|log|sqrt)\b)(?:[a-z]{2,}|[\u4e00-\u9fff])"
_PARENTHESIS = re.compile(rf" ?\((?:\d+ )?{_IN_WORDS}[^()]*(?:\([^()]*\)[^()]*)*\)?", re.IGNORECASE)
_LAST_CLAUSE = re.compile(
    rf"(?:(?<!approx)[.,;] | - |,(?=[\u4e00-\u9fff])| (?=with \w+ decimal|because |since ))"
    rf"{_IN_WORDS}.*",
    re.IGNORECASE | re.DOTALL,
)
_BOXED = re.compile(r"[^{0}]*{0}([^{1}]*){1}[^\d{0}]*".format(*BOX))
_OUTPUT_NAME = re.compile(r"|y|ŷ|y_?(?:hat|pred)|f\([\w.-]+\)|total|output", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:when|where|for|at|with|and|to)\b|[,;:]", re.IGNORECASE)


def bare(text: str) -> str:
    """Return a value that is written with numerals, alone."""
    text = re.sub(r"\$|(?<!\d)\*\*|\*\*(?!\d)", "", ascii_punctuation(text))
    if (boxed := _BOXED.fullmatch(text)) and not re.search(rf"{_HEDGE.pattern}|\bnot\b", text):
        text = boxed[1]
    text = unwrapped(text)
    for afterthought in (_PARENTHESIS, _LAST_CLAUSE):
        text = afterthought.sub(_unless_rival, text)
    *working, result = LEAD_IN.sub("", unwrapped(text), count=1).split("=")
    for side in map(str.strip, working):
        if not (_OUTPUT_NAME.fullmatch(side) or _is_arithmetic(side)):
            raise UnreadableError(f"{text!r} is not one value")
    return unwrapped(result)


def is_harmless(afterthought: str, names_a_rival: bool) -> bool:
    """Tell whether a value stands in spite of the words after it."""
    explains = EXPLAINS.match(afterthought)
    if explains and not names_a_rival:  # With no other value to offer, these only join its words.
        afterthought = _CONJUNCTION.sub("", afterthought)
    return not _HEDGE.search(afterthought) and bool(explains or not names_a_rival)


def ascii_punctuation(text: str) -> str:
    return text.translate(_TO_ASCII)


def unwrapped(text: str) -> str:
    text = text.strip().removesuffix(".").strip()
    while len(text) > 1 and _PAIRS.get(text[0]) == text[-1]:
        text = text[1:-1].strip().removesuffix(".")
    # Emphasis or an object that opened before the field's name closes after its value.
    return text.removesuffix("**").rstrip("`,}")


def _unless_rival(afterthought: re.Match[str]) -> str:
    stated = map(float, _SIGNED.findall(afterthought.string[: afterthought.start()]))
    others = {*map(float, _SIGNED.findall(afterthought[0]))}.difference(stated)
    return "" if is_harmless(afterthought[0], bool(others)) else afterthought[0]


def _is_arithmetic(side: str) -> bool:
    side = re.sub(r"(?<=\d),(?=\d{3})", "", side)
    if _HEDGE.search(side) or _CONDITION.search(side) or not NUMERAL.search(side):
        return False
    words = re.sub(r"sin|cos|tan|exp|log|ln|sqrt|abs|pi|input|x", "", side)
    return bool(OPERATION.search(side)) or not re.search(r"[^\W\d]", words)
