"""Sharing the process's limit on open files between sockets and journals."""

import sys
from contextlib import suppress
from functools import cache

DEFAULT_CONCURRENCY = 1024
WANTED = 65_536


@cache
def open_file_limit() -> int:
    """Raise the limit, often 256 or 1,024, as far as the system lets us, and return it."""
    if sys.platform == "win32":
        return 8192  # The C runtime's limit. Sockets don't count against it.
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return WANTED
    for wanted in (WANTED, 10_240, hard):  # macOS may allow less than its hard limit says.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
            return max(soft, wanted)
    return soft


def socket_allowance(concurrency: int | None) -> int:
    """Return how many connections one endpoint may have."""
    return min(concurrency or DEFAULT_CONCURRENCY, max(1, open_file_limit() // 8))
