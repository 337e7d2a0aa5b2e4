"""Reading one of a task's labels from the text of one output."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TypeVar

from vmlbench.parsing import UnreadableError
from vmlbench.parsing.latex import BOX
from vmlbench.parsing.numbers import plain_number
from vmlbench.parsing.values import LEAD_IN, ascii_punctuation, bare, is_harmless, unwrapped

LabelT = TypeVar("LabelT", bound=int | str)

_DECORATION = rf"[\s*_`\"'$\[(<{BOX[0]}]*"
_SEPARATOR = r"(?:[\s,;:()\[\]_/*]|(?<=\s)-(?=\s)|(?<=\w)-(?=\w))+"
_NAME = re.compile(r"\A(?!not?\b)\w+ ?[:=]", re.IGNORECASE)  # As in "Species: iris".
_AFTERTHOUGHT = re.compile(
    rf"[\s*_`\"'$\])>}}{BOX[1]}]*(?:\Z|[(,.;:!]|(?<= )(?:-|because|since)\s)", re.IGNORECASE
)


def read_label(text: str, labels: Sequence[LabelT]) -> LabelT:
    """Read integers by their value, and texts in any letter case and punctuation."""
    for written in (text.strip(), unwrapped(text)):
        exact = [label for label in labels if str(label) == written]
        alike = [label for label in labels if str(label).casefold() == written.casefold()]
        if len(matches := exact or alike) == 1:
            return matches[0]
    if any(isinstance(label, str) for label in labels):
        return _read_words(ascii_punctuation(text), labels)
    number = plain_number(bare(text))
    for label in labels:
        if label == number:
            return label
    raise UnreadableError(f"{text!r} is not one of the labels")


def _read_words(text: str, labels: Sequence[LabelT]) -> LabelT:
    """Take the longest label that the text begins with, if nothing after it names another."""
    plain = re.sub(rf"\A{_DECORATION}", "", text)
    for rest in (text, *(start.sub("", plain, count=1) for start in (LEAD_IN, _NAME))):
        ends = {label: m.end() for label in labels if (m := _opening(str(label)).match(rest))}
        longest = [label for label, end in ends.items() if end == max(ends.values())]
        if len(longest) > 1:  # They differ in letter case or punctuation alone.
            longest = [label for label in longest if rest[: ends[label]].endswith(str(label))]
        if len(longest) == 1 and _stands(longest[0], rest[ends[longest[0]] :], labels):
            return longest[0]
    raise UnreadableError(f"{text!r} is not one of the labels")


def _stands(label: LabelT, rest: str, labels: Sequence[LabelT]) -> bool:
    others = [str(other) for other in labels if other != label]
    longer = [other for other in others if re.search(_spellings(str(label)), other, re.IGNORECASE)]
    added = {word for other in longer for word in _words(other)} - _words(str(label))
    if not _AFTERTHOUGHT.match(rest) or added & _words(rest):
        return False
    has_rival = any(re.search(_spellings(other), rest, re.IGNORECASE) for other in others)
    return is_harmless(rest.lstrip(f"*_`\"'$]){BOX[1]}"), has_rival)


def _words(text: str) -> set[str]:
    """Return the stems of a text's longer words, and its numbers."""
    words = re.findall(r"\w{4,}|\d+|[\u4e00-\u9fff]", text.casefold())
    return {word[:5] for word in words} - {"with", "from", "that", "this"}


@cache
def _opening(label: str) -> re.Pattern[str]:
    return re.compile(_DECORATION + _spellings(label), re.IGNORECASE)


@cache
def _spellings(label: str) -> str:
    """Return a pattern for a label's words, whatever stands between them."""
    words = filter(None, re.split(_SEPARATOR, ascii_punctuation(label)))
    spelt = _SEPARATOR.join(map(re.escape, words)) or re.escape(label)
    return rf"(?<![a-z\d]){spelt}(?![a-z\d]|[.,]\d)"
