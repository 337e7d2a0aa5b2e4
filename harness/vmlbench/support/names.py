"""Options that take one name or several."""

from collections.abc import Sequence


def listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
