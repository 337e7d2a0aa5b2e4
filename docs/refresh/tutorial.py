"""The tutorial's output, printed again from the committed runs. No model is called.

`<!-- output -->` after a command stands for all that it prints, and `<!-- output: PATTERN -->` for
the paragraphs that match. In place of `vmlbench run`, that model's runs are copied from results/.
"""

import io
import re
import shlex
import shutil
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from docs.refresh.sources import DOCS, ROOT, built_in
from vmlbench.analysis.board import Board
from vmlbench.cli import app
from vmlbench.reporting import terminal
from vmlbench.reporting.outline import suite_page
from vmlbench.store.runs import open_run

PATH = DOCS / "tutorial.md"
WIDTH = 88
STEP = re.compile(
    r"(?P<given>```bash\n(?P<command>.*)\n```\n\n<!-- output(?:: (?P<pattern>.*))? -->\n)"
    r"(?:\n```\w+\n(?s:.*?)^```\n)?",
    re.MULTILINE,
)


def page() -> str:
    with TemporaryDirectory() as folder, chdir(folder), patch.object(terminal, "PIPE_WIDTH", WIDTH):
        return STEP.sub(_with_output, PATH.read_text(encoding="utf-8"))


def _with_output(step: re.Match[str]) -> str:
    paragraphs = _printed(shlex.split(step["command"])[1:]).split("\n\n")
    text = "\n\n".join(each for each in paragraphs if re.match(step["pattern"] or "", each))
    text = re.sub(r" +$", "", text, flags=re.MULTILINE)
    language = "latex" if "latex" in step["command"] else "text"
    return step["given"] + (f"\n```{language}\n{text}\n```\n" if text else "")


def _printed(arguments: list[str]) -> str:
    with redirect_stdout(io.StringIO()) as out:
        if arguments[0] == "run":
            _run(*(word for word in arguments[1:] if word != "--model"))
        else:
            app(arguments, exit_on_error=False, result_action="return_value")
    return out.getvalue().strip("\n")


def _run(name: str, model: str = "") -> None:
    """Copy a model's committed runs of a suite of one arm, and print the suite's tables."""
    suite = built_in().suites[name]
    [arm], model = suite.arms, model or suite.default_model
    found = map(open_run, sorted(ROOT.glob(f"results/{arm.task.name}-{arm.method.name}-s*")))
    board = Board((run for run in found if run.manifest.models["learner"].spec == model), [arm])
    as_today = [each for each in board.entrants([arm]) if not each.departures]
    runs = [run for entrant in as_today[:1] for run in board.scores(arm, entrant).runs]
    if not runs:
        print(f"results/ lacks: vmlbench run {name} --model {model}", file=sys.stderr)
        return
    for run in runs:
        shutil.copytree(run.folder, Path("results", run.id))
    terminal.print_tables(suite_page(suite, Board(runs, [arm])).tables, terminal.open_console())
