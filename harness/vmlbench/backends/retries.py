"""How long to wait before calling again, and when to give up."""

import random

from vmlbench.backends.model import Model
from vmlbench.errors import TransientError

FIRST_WAIT = 0.125  # Seconds. Each later wait is twice as long.
LONGEST_WAIT = 60


class Retries:
    """What is left of one call's retries and deadline. Time in our own queues doesn't count."""

    def __init__(self, model: Model) -> None:
        self.seconds = model.deadline
        self.attempts = 0
        self._retries = model.retries
        self._failures = 0

    def wait_after(
        self, error: TransientError, took: float, *, others_answered: bool
    ) -> float | None:
        """Return the seconds until the next attempt, or None if there is to be none."""
        backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(self.attempts, 16))
        wait = (error.retry_after or backoff) * random.uniform(1, 1.25)
        self.attempts += 1
        self.seconds -= took + wait
        # Being told to slow down is no failure while the service works for other calls.
        self._failures += not (error.busy and others_answered)
        return wait if self.seconds > 0 and max(1, self._failures) <= self._retries else None
