"""Chat templates that give the same prompt on every day, and think on request."""

import re
from datetime import datetime

TODAY = datetime(2025, 1, 1)
_ASKS_THE_CLOCK = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


def thinking_settings(effort: str | None) -> dict[str, object]:
    """Return the variables by which templates turn thinking on or off."""
    if effort in (None, "none"):
        return {"enable_thinking": False}
    return {"enable_thinking": True, "reasoning_effort": effort}


def with_fixed_date(template: str) -> str:
    """Write `TODAY` into a template wherever it would print the day of the call."""
    return _ASKS_THE_CLOCK.sub(
        lambda call: TODAY.strftime(f"{call[1]}{call[2]}{call[1]}"), template
    )
