"""Upstream's scoring, with its quirks, so that scores compare with published ones."""

import re
import string
from functools import lru_cache

from vmlbench.learning.text_scores import f1, text_metric

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


@lru_cache(maxsize=8192)
def normalized(text: str) -> str:
    """The order matters, and spaces are not trimmed again."""
    for filler in (" and ", "Sentence 1:", "Sentence 2:"):
        text = text.replace(filler, " ")
    sentence = text.strip().split("\n")[0].split(".")[0]
    return sentence.lower().replace("-", " ").translate(_NO_PUNCTUATION)


def _words(text: str) -> list[str]:
    return normalized(text).split()


def _contains(prediction: str, answer: str) -> bool:
    return bool(re.search(rf"\b{re.escape(normalized(answer))}\b", normalized(prediction)))


EXACT = text_metric(lambda prediction, answer: normalized(prediction) == normalized(answer))
F1 = text_metric(lambda prediction, answer: f1(_words(prediction), _words(answer)))
SAME_WORDS = text_metric(lambda prediction, answer: {*_words(prediction)} == {*_words(answer)})
CONTAINS = text_metric(_contains)
