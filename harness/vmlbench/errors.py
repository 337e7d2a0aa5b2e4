"""The failures that users are meant to read. Each message names a cause and a remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec


class VmlbenchError(Exception):
    """An expected failure, shown as one line with no traceback."""


class UsageError(VmlbenchError):
    """Bad input, found before anything is spent."""


class MethodError(VmlbenchError):
    """A user's method broke its contract in the middle of a run."""


class StoreError(VmlbenchError):
    """A results folder can't be read or written."""


class DivergenceError(VmlbenchError):
    """A method doesn't take the course that its run's journal records."""


class ServiceError(VmlbenchError):
    """A call failed through no fault of the model. Its run stays incomplete."""

    may_be_billed = True  # Unless the service is known to have turned the call away.
    paid_for: object = None  # The `Reply` that came before the failure, for its usage.


class ContextError(ServiceError):
    """The prompt and the reply don't fit the model's context."""

    may_be_billed = False


class TransientError(ServiceError):
    """A failure that may pass if the call is made again."""

    def __init__(self, message: str, *, retry_after: float | None = None, busy: bool = False):
        super().__init__(message)
        self.retry_after = retry_after
        self.busy = busy  # The service asks for fewer calls at a time.
        self.may_be_billed = not busy


class ModelUnavailableError(ServiceError):
    """No call to this model can succeed: a bad key, an unknown name, an empty balance."""

    may_be_billed = False


def unknown(kind: str, name: str, valid: Iterable[str]) -> UsageError:
    """Return the error for a misspelt name, with the nearest valid one."""
    nearest = get_close_matches(name.lower(), list(valid), n=1, cutoff=0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return UsageError(f"Unknown {kind} {name!r}.{hint}")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Answer a failed import with the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{error.name} is not installed. In the vmlbench checkout, run: "
            f'pip install ".[{extra}]"'
        ) from error


def require(extra: str, *modules: str) -> None:
    """Check that modules are installed, without importing them."""
    with needs_extra(extra):
        for module in modules:
            if find_spec(module) is None:
                raise ModuleNotFoundError(name=module)
