"""The command line. Each command is a thin call of a public function."""

import atexit
import gc
import os
import sys

from cyclopts import App, CycloptsError, Parameter

from vmlbench.errors import VmlbenchError
from vmlbench.reporting.text import printable
from vmlbench.support.garbage import GC_THRESHOLD

COMMANDS = {
    "list": "List the suites, what each reproduces and what each needs.",
    "run": "Run suites, or resume them, and print their tables.",
    "tune": "Compare tuners on your own table and estimator, and print the best configuration.",
    "report": "Draw the tables, figures, scorecard and site from stored results.",
    "table": "Print one table, with the models, methods and tasks that you pick.",
    "compare": "Compare models on quality, cost and time.",
    "runs": "List the stored runs, or those that pass filters.",
    "show": "Show one run step by step, or its rejected replies.",
    "redo": "Set chosen runs aside, with their replies, so that `run` makes them afresh.",
    "ask": "Ask the optimizer about a step of a run.",
    "verify": "Replay stored runs with no model, and check their scores.",
    "export": "Write a row for each run and metric.",
}

app = App(
    name="vmlbench",
    help="Benchmark LLMs as learners and optimizers.",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
)
for position, (name, summary) in enumerate(COMMANDS.items()):
    app.command(f"vmlbench.cli.{name}:command", name=name, help=summary, sort_key=position)


def main() -> None:
    # What imports make stays to the end, so searching it for garbage only takes time.
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    # A legacy code page must not lose a report over one character.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(sys.argv[1:], exit_on_error=False, print_error=False)
    except (VmlbenchError, CycloptsError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:  # The reader has had enough, so what is left must not be flushed.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to go on.", file=sys.stderr)
        sys.exit(130)
