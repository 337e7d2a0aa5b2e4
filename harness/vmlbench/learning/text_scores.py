"""Scoring free text, where a target is one accepted answer or a list of several."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from unicodedata import normalize

from vmlbench.parsing.free_text import undecorated
from vmlbench.task import Metric

Target = str | Sequence[str]
Match = Callable[[str, str], float]  # From a prediction and one accepted answer, 0 to 1.

_WORD = re.compile(r"[\u3040-\u9fff]|(?:(?<!\w)-)?\d+(?:\.\d+)*\b|[^\s!-/:-@\[-`{-~‘’“”…、。]+")


def accepted(target: Target) -> Sequence[str]:
    """The first is the one that prompts show."""
    return [target] if isinstance(target, str) else target


@dataclass(frozen=True)
class TextScore:
    """The mean over items of the best match with an accepted answer. No answer scores 0."""

    match: Match

    def __call__(self, targets: Sequence[Target], predictions: Sequence[Target | None]) -> float:
        return fmean(self.of(*pair) for pair in zip(targets, predictions, strict=True))

    def of(self, target: Target, prediction: Target | None) -> float:
        if prediction is None:
            return 0.0
        text = accepted(prediction)[0]  # Targets are scored as predictions too.
        return max(float(self.match(text, answer)) for answer in accepted(target))


def text_metric(match: Match, name: str = "test_accuracy", title: str = "Acc.") -> Metric:
    """Make a task's metric from a function that scores a prediction against one answer."""
    score = TextScore(match)
    return Metric(name, title, is_loss=False, compute=score, max_unanswered=1, takes_missing=True)


def f1(said: Sequence[str], wanted: Sequence[str]) -> float:
    """The F1 of two lists of words, in which repeats count."""
    shared = (Counter(said) & Counter(wanted)).total()
    return shared and 2 * shared / (len(said) + len(wanted))


def plain(text: str) -> str:
    """Drop what doesn't change an answer: letter case, spacing, quotes and a closing full stop."""
    spaced = " ".join(normalize("NFKC", text).casefold().replace("’", "'").split())
    return undecorated(undecorated(spaced).rstrip(".。 ")) or spaced


def _words(text: str) -> list[str]:
    """A Chinese or Japanese character is a word, and so is a text of punctuation alone."""
    return _WORD.findall(plain(text)) or [plain(text)]


def _contains(prediction: str, answer: str) -> bool:
    said, wanted = _words(prediction), _words(answer)
    return any(said[n : n + len(wanted)] == wanted for n in range(len(said)))


SAME_TEXT = text_metric(lambda said, wanted: plain(said) == plain(wanted))
EXACT = text_metric(lambda a, b: undecorated(a) == undecorated(b), "test_exact", "Exact match")
WORD_F1 = text_metric(lambda a, b: f1(_words(a), _words(b)), "test_word_f1", "Word F1")
WORD_SET = text_metric(lambda a, b: {*_words(a)} == {*_words(b)}, "test_word_set", "Same words")
CONTAINS = text_metric(_contains, "test_contains", "Contains")
