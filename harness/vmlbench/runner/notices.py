"""What a runner says on standard error."""

from collections import Counter
from collections.abc import Iterable

from rich.console import Console

from vmlbench.reporting.text import counted, printable

MOST_REASONS = 10  # That are printed. The rest are in the results.


def say(console: Console, text: str, style: str | None = None) -> None:
    console.print(printable(text), style=style, soft_wrap=True)


def tell_reasons(
    console: Console, state: str, reasons: Iterable[str], style: str | None = None
) -> str:
    """Print how many runs share each reason, and return the most common one."""
    counts = Counter(filter(None, reasons)).most_common()
    for reason, count in counts[:MOST_REASONS]:
        say(console, f"{counted(count, 'run')} {state}: {reason}", style)
    if rest := sum(count for _, count in counts[MOST_REASONS:]):
        say(console, f"{rest} more {state}. Each run's result.json has its reason.", style)
    return counts[0][0] if counts else ""
