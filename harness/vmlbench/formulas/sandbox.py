"""Running the Python that a model writes, with no files, network or environment."""

import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

SECONDS = 5
MEMORY_BYTES = 64 * 2**20
OUTPUT_CHARACTERS = 2000  # What goes back to the model.
PRINT_BYTES = 2**20  # Printing more ends the program.

# Lists that share their items are small in the sandbox, but `repr` would write each one out.
_brief = reprlib.Repr()
_brief.maxlevel = 3
_brief.maxlist = _brief.maxtuple = _brief.maxdict = _brief.maxset = 20
_brief.maxstring = _brief.maxlong = _brief.maxother = OUTPUT_CHARACTERS


class SandboxError(Exception):
    """The code failed or broke a limit."""


@contextmanager
def session(seed: int = 0, printed: Any = None) -> Iterator[Callable[..., Any]]:
    """Yield a function that runs code with named inputs, and returns its last expression's value.

    Each piece of code sees what the earlier ones defined. `printed` collects what they print.
    """
    import pydantic_monty as monty

    collector = monty.CollectString(PRINT_BYTES) if printed is None else printed
    with (
        monty.Monty(max_processes=1, request_timeout=2 * SECONDS) as pool,
        pool.checkout(
            limits={"max_feed_duration_secs": SECONDS, "max_memory": MEMORY_BYTES},
            os_policy={"sleep": "zero", "random_start": {"seed": seed}},
        ) as interpreter,
    ):

        def run(code: str, /, **inputs: Any) -> Any:
            try:
                return interpreter.feed_run(code, inputs=inputs, print_callback=collector)
            except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
                raise SandboxError(error.display("type-msg")) from None
            except monty.MontyError as error:
                raise SandboxError(f"{type(error).__name__}: {error}") from None

        yield run


def run_python(code: str, seed: int = 0) -> str:
    """Return what `code` prints, then its last expression's value or the error that ends it."""
    from pydantic_monty import CollectString

    printed = CollectString(PRINT_BYTES)
    with session(seed, printed) as run:
        try:
            value = run(code)
            ending = "" if value is None else _brief.repr(value)
        except SandboxError as error:
            ending = str(error)
        except (ValueError, RecursionError) as error:  # Too many digits or levels to write out.
            ending = f"{type(error).__name__}: {error}"
    return "\n".join(_shortened(part) for part in (printed.output.rstrip(), ending) if part)


def _shortened(text: str) -> str:
    return text if len(text) <= OUTPUT_CHARACTERS else f"{text[:OUTPUT_CHARACTERS]}…"
