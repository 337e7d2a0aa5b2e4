"""The commands and their options, as the command line declares them."""

from collections.abc import Iterator
from inspect import Parameter
from pathlib import Path
from typing import get_args

import docstring_parser
from cyclopts import Argument

from docs.refresh.markdown import choices, document, prose, table
from vmlbench.cli import COMMANDS, app

INTRODUCTION = """`vmlbench COMMAND --help` prints the same. An option with `...` can be repeated.
Each command is also [a Python function](python.md#commands)."""
VALUES = {Path: "PATH", int: "N", float: "N"}


def page() -> str:
    rows = ([f"[`{name}`](#vmlbench-{name})", job] for name, job in COMMANDS.items())
    sections = (block for name in COMMANDS for block in _section(name))
    return document("Commands", INTRODUCTION, table(["Command", "Job"], rows), *sections)


def _section(name: str) -> Iterator[str]:
    command = app[name]
    arguments = command.assemble_argument_collection(parse_docstring=True)
    described = docstring_parser.parse(command.default_command.__doc__).description
    yield f"## vmlbench {name}"
    yield prose(described or COMMANDS[name]).strip()
    yield table(["Argument", "Meaning"], (_row(each) for each in arguments if each.show))


def _row(argument: Argument) -> list[str]:
    usage, default = argument.name, argument.field_info.default
    if argument.field_info.is_positional:
        usage = usage.removeprefix("--").upper()
    elif not argument.is_flag():
        kinds = (argument.hint, *get_args(argument.hint))
        usage += " " + next((VALUES[kind] for kind in kinds if kind in VALUES), "TEXT")
    if argument.token_count()[1] or argument.field_info.kind is Parameter.VAR_POSITIONAL:
        usage += "..."
    meaning = prose(argument.parameter.help) + choices(argument.get_choices() or ())
    if isinstance(default, str | Path):
        meaning += f" By default `{default}`."
    return [f"`{usage}`", meaning]
