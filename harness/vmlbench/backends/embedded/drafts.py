"""Guesses at a reply's next tokens. A pass checks several for one reading of the cache."""

from collections.abc import Mapping

REMEMBERED_TOKENS = 20_000
# How many tokens to guess after a match of each length. A longer match is likelier to go on.
BOLD = {8: 15, 4: 7, 3: 5, 2: 3, 1: 1}  # Where a wrong guess costs nothing.
SAFE = {48: 19, 20: 8, 8: 4, 5: 2}  # Where it costs arithmetic, and a right one saves attention.


class Drafter:
    """Guesses that text which was seen before goes on as it did then."""

    def __init__(self) -> None:
        self._replies = ""  # A character per token, for the speed of `rfind`.

    def remember(self, reply: list[int]) -> None:
        self._replies = (self._replies + _as_text(reply))[-REMEMBERED_TOKENS:]

    def guess(self, tokens: list[int], reach: Mapping[int, int]) -> list[int]:
        own = _as_text(tokens)
        for length, count in reach.items():
            for source in (own, self._replies):
                found = source.rfind(own[-length:], 0, -1)
                if found >= 0:
                    return [*map(ord, source[found + length :][:count])]
        return []


def _as_text(tokens: list[int]) -> str:
    return "".join(map(chr, tokens))
