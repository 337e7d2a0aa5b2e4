"""Finding the Python that a reply asks to have run."""

import re
from textwrap import dedent

import msgspec

from vmlbench.chat import ToolCall

TOOL_NAME = "python"

_BLOCK = re.compile(r"```(?:python3?|py)[ \t]*\r?\n(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)


class _Arguments(msgspec.Struct):
    code: str


def fenced_code(text: str) -> str:
    """Return the blocks that are marked as Python, as one program."""
    return "\n".join(dedent(block).strip() for block in _BLOCK.findall(text)).strip()


def up_to_code(text: str) -> str:
    """Drop what follows the last block, such as a guess at its result."""
    return text[: max((block.end() for block in _BLOCK.finditer(text)), default=len(text))]


def called_code(call: ToolCall) -> str | None:
    """Return the code of a call to the tool, or None if the call is malformed."""
    try:
        arguments = msgspec.json.decode(call.arguments, type=_Arguments)
    except msgspec.DecodeError:
        return None
    return arguments.code if call.name == TOOL_NAME else None
