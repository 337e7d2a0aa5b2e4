"""The names that a formula may use for its inputs in place of x1, x2, …, such as `mass` or `m`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

MAX_WORDS = 8  # Of an input's description.
MAX_SYMBOL = 2  # A longer name is a word: its case is ignored, and it is no part of a product.
GREEK = {each: unicodedata.name(each).split()[-1].lower() for each in "αβγδεηθκμνρστφω"} | {
    "λ": "lambda"
}
# The prompt asks for a, b and c as constants.
CONSTANTS = {*"abc", "const", "constant", "intercept", "offset", "slope", "bias"}
_OTHER_SPELLING = GREEK | {name: letter for letter, name in GREEK.items()}
_WORD = r"[^\W\d_]+(?:_?\d+)?"
_END = r"(?=\s*(?:[,;)$\n]|\.(?!\d)|\band\b|\Z))"


def described(inputs: Sequence[str], columns: Sequence[str], prior: str) -> dict[str, str]:
    """Map to its input each phrase that is its own: in its column's name, or after `x1 is`."""
    descriptions = list(zip(inputs, columns, strict=False))
    name = f"(?:{'|'.join(inputs)})"
    statement = rf"\b({name})\s*(?:is\b|[=:(])(.*?)(?=[,;\n]|\.(?!\d)|\b(?:{name}|y)\b|\Z)"
    owners: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for each, text in [*descriptions, *re.findall(statement, prior)]:
        for phrase in _phrases(text):
            owners[phrase][each] = None
    aliases = {
        f"{phrase}{number}": each  # Two masses are mass1 and mass2.
        for phrase, its in owners.items()
        for number, each in enumerate(its, start=1)
        if len(its) > 1
    }
    aliases |= {phrase: next(iter(its)) for phrase, its in owners.items() if len(its) == 1}
    return {alias: each for alias, each in aliases.items() if alias not in CONSTANTS}


def defined(inputs: Sequence[str], reply: str) -> dict[str, str]:
    """Map to its input each name that the reply itself defines, as in `where m = x1`."""
    name, verb = "|".join(inputs), r"\s*(?:=|\bis\b)\s*"
    pairs = [
        *re.findall(rf"\b({_WORD}){verb}({name}){_END}", reply),
        *(pair[::-1] for pair in re.findall(rf"\b({name}){verb}({_WORD}){_END}", reply)),
    ]
    return {alias: each for word, each in pairs if word != "y" for alias in _phrases(word)}


def with_words_replaced(formula: str, aliases: Mapping[str, str]) -> str:
    """`launch angle`, `launch_angle` and `LaunchAngle` are one name."""
    words = {k.replace(" ", ""): each for k, each in aliases.items() if len(k) > MAX_SYMBOL}
    for word in sorted(words, key=len, reverse=True):
        if word in re.sub(r"[\s_]", "", formula.lower()):
            pattern = r"(?<![^\W\d])" + "[ _]?".join(word) + r"(?!\w)"
            formula = re.sub(pattern, f" {words[word]} ", formula, flags=re.IGNORECASE)
    return formula


def _phrases(text: str) -> Iterator[str]:
    """Yield each run of words. A Greek letter goes by its name too."""
    found = re.findall(_WORD, unicodedata.normalize("NFKC", text))
    words = [word.replace("_", "") for word in found[:MAX_WORDS]]
    for start, end in combinations(range(len(words) + 1), 2):
        phrase = " ".join(words[start:end])
        phrase = phrase.lower() if len(phrase) > MAX_SYMBOL else phrase
        yield from filter(None, [phrase, _OTHER_SPELLING.get(phrase)])
