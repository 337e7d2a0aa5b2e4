"""Telling whether a model's own text is what made a call too long for its context."""

from collections.abc import Iterable

from vmlbench import tokens
from vmlbench.chat import Request
from vmlbench.store.journal import Entry

BLOCK = 32  # Characters. A shorter match with what a model wrote may be a label, or chance.


def is_own_fault(
    request: Request, written: int, fitted: Request | None, journal: Iterable[Entry]
) -> bool:
    """Tell whether the model's text outweighs all else that the call has beyond one that `fitted`.

    Its text is the `written` tokens of a reply that the context cut off, its earlier turns, and
    whatever was read from its replies and put into the prompt, such as a description.
    """
    entries = list(journal)
    values = "\n".join({entry.value for entry in entries if isinstance(entry.value, str)})
    replies = "\n".join({entry.reply.text for entry in entries if entry.reply})
    quoted = 0
    for message in request.messages:
        text, source = message.text, replies if message.role == "assistant" else values
        blocks = [text[start : start + BLOCK] for start in range(0, len(text) - BLOCK + 1, BLOCK)]
        own = {block for block in set(blocks) if block in source}
        quoted += tokens.estimate(["".join(block for block in blocks if block in own)])
    growth = tokens.estimate_prompt(request) - (tokens.estimate_prompt(fitted) if fitted else 0)
    return quoted + written > max(0, growth - quoted)
