"""Where a reply ends: small models often go on, after their answer, to copy the prompt."""

import re
from functools import cache, lru_cache

from msgspec import structs

from vmlbench.chat import Reply
from vmlbench.parsing.fields import Field
from vmlbench.parsing.thinking import without_thinking

SHORTEST_LINE = 20  # Bytes. A shorter line of a prompt may be the model's own heading too.


@cache
def echo_pattern(template: str, answer: Field) -> str:
    """Match a reply past its `answer` field, up to a line that the template has word for word."""
    lines = {line.strip() for line in template.splitlines() if "{" not in line}
    copied = sorted(re.escape(line) for line in lines if len(line.encode()) >= SHORTEST_LINE)
    if not copied:
        return ""
    return rf"(?s)(?>.*?(?i:{answer.name.pattern})\W{{0,3}}[:：]).*?\n(?={'|'.join(copied)})"


def answer_of(reply: Reply, end: str) -> str:
    return without_thinking(up_to_end(reply, end).text)


def up_to_end(reply: Reply, end: str) -> Reply:
    """Return the reply as a model would have given it that can stop where `end` matches."""
    answer = _match_end(reply.text, end) if end else None
    if answer and reply.finish in ("stop", "length"):
        return structs.replace(reply, text=answer[0], finish="stop")
    return reply


@lru_cache(maxsize=4)  # The journal and the reader each look for the end of a new reply.
def _match_end(text: str, end: str) -> re.Match[str] | None:
    return re.match(end, without_thinking(text))
