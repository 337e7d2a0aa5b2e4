"""Guesses at a reply's next tokens. A pass that has arithmetic to spare checks several at once."""

REMEMBERED_TOKENS = 20_000


class Drafter:
    """Guesses that text which was seen before goes on as it did then."""

    def __init__(self) -> None:
        self._replies = ""  # A character per token, for the speed of `rfind`.

    def remember(self, reply: list[int]) -> None:
        self._replies = (self._replies + _as_text(reply))[-REMEMBERED_TOKENS:]

    def guess(self, tokens: list[int], count: int) -> list[int]:
        own = _as_text(tokens)
        for length in (8, 4, 3, 2, 1):
            for source in (own, self._replies):
                found = source.rfind(own[-length:], 0, -1)
                if found >= 0:
                    # A longer match is likelier to go on.
                    return [*map(ord, source[found + length :][: min(count, 2 * length - 1)])]
        return []


def _as_text(tokens: list[int]) -> str:
    return "".join(map(chr, tokens))
