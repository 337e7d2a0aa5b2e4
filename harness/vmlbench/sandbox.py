"""Running the Python that a model writes, with no files, network or environment."""

import reprlib

SECONDS = 5
MEMORY_BYTES = 64 * 2**20
OUTPUT_CHARACTERS = 2000  # What goes back to the model.
PRINT_BYTES = 2**20  # Printing more ends the program.

# Lists that share their items are small in the sandbox, but `repr` would write each one out.
_brief = reprlib.Repr()
_brief.maxlevel = 3
_brief.maxlist = _brief.maxtuple = _brief.maxdict = _brief.maxset = 20
_brief.maxstring = _brief.maxlong = _brief.maxother = OUTPUT_CHARACTERS


def run_python(code: str, seed: int = 0) -> str:
    """Return what `code` prints, then its last expression's value or the error that ends it."""
    import pydantic_monty as monty

    printed = monty.CollectString(PRINT_BYTES)
    with (
        monty.Monty(max_processes=1, request_timeout=2 * SECONDS) as pool,
        pool.checkout(
            limits={"max_feed_duration_secs": SECONDS, "max_memory": MEMORY_BYTES},
            os_policy={"sleep": "zero", "random_start": {"seed": seed}},
        ) as session,
    ):
        try:
            value = session.feed_run(code, print_callback=printed)
            ending = "" if value is None else _brief.repr(value)
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            ending = error.display("type-msg")
        # The last two come from a value with too many digits or levels to write out.
        except (monty.MontyError, ValueError, RecursionError) as error:
            ending = f"{type(error).__name__}: {error}"
    return "\n".join(_shortened(part) for part in (printed.output.rstrip(), ending) if part)


def _shortened(text: str) -> str:
    return text if len(text) <= OUTPUT_CHARACTERS else f"{text[:OUTPUT_CHARACTERS]}…"
