"""Guesses at a reply's next tokens. A pass checks several for one reading of the cache."""

REMEMBERED_TOKENS = 20_000
MATCHES = (48, 20, 12, 8, 5, 4, 3, 2, 1)  # The lengths that are looked for.
LONGEST_DRAFT = 20


class Drafter:
    """Guesses that text which was seen before goes on as it did then."""

    def __init__(self) -> None:
        self._replies = ""  # A character per token, for the speed of `rfind`.

    def remember(self, reply: list[int]) -> None:
        self._replies = (self._replies + _as_text(reply))[-REMEMBERED_TOKENS:]

    def guess(self, tokens: list[int], least_chance: float) -> list[int]:
        """Return the next tokens, for as far as all are right with that chance."""
        own = _as_text(tokens)
        for length in MATCHES:
            count = _reach(length, least_chance)
            for source in (own, self._replies) if count else ():
                found = source.rfind(own[-length:], 0, -1)
                if found >= 0:
                    return [*map(ord, source[found + length :][:count])]
        return []


def _reach(match: int, least_chance: float) -> int:
    """A match of n tokens goes on for one more about n times in n + 2."""
    chance = 1.0
    for count in range(LONGEST_DRAFT):
        chance *= (match + count) / (match + count + 2)
        if chance < least_chance:
            return count
    return LONGEST_DRAFT


def _as_text(tokens: list[int]) -> str:
    return "".join(map(chr, tokens))
