"""Token counts without a tokenizer."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from vmlbench.chat import Image, Request

_PIECE = re.compile(r" ?[A-Za-z]{1,9}|\d{1,3}|\s+|[!-/:-@\[-`{-~]{1,2}|.")
_PER_TURN = 4
IMAGE_TOKENS = 260  # Models differ tenfold.


def estimate(parts: Iterable[str | Image]) -> int:
    """Count a token for a word, three digits, two marks or a non-ASCII letter."""
    return sum(
        len(_PIECE.findall(part)) if isinstance(part, str) else IMAGE_TOKENS for part in parts
    )


def first_share(text: str, share: float) -> str:
    """Return the start of `text` that holds this share of its tokens."""
    pieces = _PIECE.findall(text)
    return "".join(pieces[: round(share * len(pieces))])


def estimate_prompt(request: Request) -> int:
    return estimate(_parts(request)) + _PER_TURN * len(request.messages)


def most_prompt(request: Request) -> int:
    """Return a count that no service exceeds: a token is at least a byte.

    The allowances cover chat templates, the instructions that come with tools, and image tiles.
    """
    sizes = (len(p.encode()) if isinstance(p, str) else 10_000 for p in _parts(request))
    return sum(sizes) + 16 * len(request.messages) + (1000 if request.tools else 100)


def _parts(request: Request) -> Iterator[str | Image]:
    for message in request.messages:
        yield from message.parts
        if message.tool_calls or message.native:
            yield msgspec.json.encode((message.tool_calls, message.native)).decode()
    if request.tools:
        yield msgspec.json.encode(request.tools).decode()
    yield request.prefill
