"""Chat templates that give the same prompt on every day. Nothing here imports torch."""

import re
from datetime import datetime

TODAY = datetime(2025, 1, 1)
_ASKS_THE_CLOCK = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


def with_fixed_date(template: str) -> str:
    """Write `TODAY` into a template wherever it would print the day of the call."""
    return _ASKS_THE_CLOCK.sub(
        lambda call: TODAY.strftime(f"{call[1]}{call[2]}{call[1]}"), template
    )
