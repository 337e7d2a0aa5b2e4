"""Readers of replies. Each returns the value that a person would read, or fails."""

import re

from vmlbench.chat import Reply
from vmlbench.parsing.thinking import without_thinking


class UnreadableError(Exception):
    """A reply holds no clear answer."""

    def __init__(self, message: str, kind: str = "unreadable") -> None:
        super().__init__(message)
        self.kind = kind


def whole_text(reply: Reply) -> str:
    """Return the visible text of a reply that the model finished."""
    if reply.finish == "length":
        raise UnreadableError("the reply was cut off at the token limit", "truncated")
    if reply.finish == "refusal":
        raise UnreadableError("the model refused", "refused")
    return without_thinking(reply.text)


def count_words(text: str) -> int:
    """Count what stands between spaces, and each Chinese character."""
    return len(re.findall(r"[\u4e00-\u9fff]|[^\s\u3000-\u9fff\uff00-\uffef]+", text))
