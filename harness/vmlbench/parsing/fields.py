"""Finding the named fields of a reply, in English or Chinese and however they are decorated."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from vmlbench.parsing import UnreadableError

T = TypeVar("T")


class Field:
    def __init__(self, names: str) -> None:
        colon = r"[*_`\"]{0,3}[ \t]{0,3}[:：](?:[*_]{2,3}|[*_`](?=\s))?"
        heading = r"[*_]{0,3}[ \t]{0,3}\r?$"
        flags = re.IGNORECASE | re.MULTILINE
        self.leading = re.compile(rf"^[ \t#>*_`-]{{0,12}}(?:{names})(?:{colon}|{heading})", flags)
        mention = rf'(?<=[a-z] ")(?:{names}):"'  # As where a reply repeats its instructions.
        self._inline = re.compile(rf"(?<![a-z])(?!{mention})[*_]{{0,3}}(?:{names}){colon}", flags)

    def find(self, text: str) -> list[re.Match[str]]:
        """Find the field's name at the starts of lines or, failing that, within them."""
        return list(self.leading.finditer(text)) or list(self._inline.finditer(text))


OUTPUT = Field(r"(?:final |model )?outputs?|final answer|(?:最终|模型)?输出")
EXPLANATIONS = Field(r"explanations?|解释")
REASONING = Field(r"reasoning|推理")
_DESCRIPTION = r"(?:new|updated) (?:models? |patterns? )?descriptions?"
DESCRIPTION = Field(rf"{_DESCRIPTION}|新的?(?:模型|模式)?描述")
ANNOUNCEMENT = Field(rf"the {_DESCRIPTION} (?:is|are)")  # In place of the field.

_BOXED = re.compile(r"\\boxed\{[^{}]{1,200}\}")
_CONCLUSION = re.compile(
    r"(?:(?:so|therefore|thus),? )?the (?:final |predicted )?(?:output|answer) is ", re.IGNORECASE
)
_LATER_CONCLUSION = re.compile(rf"(?<=[.:] ){_CONCLUSION.pattern}(?=[-−\[]?\d)", re.IGNORECASE)
_FENCE = re.compile(r"\A```\w*\n(.*)\n```\Z", re.DOTALL)
# A field's value: past any blank lines and opening fences, a bracketed list or else one line.
_VALUE = re.compile(r"(?:\s|```\w*\n|\$\$|\\\[)*+(\[[^\]]{0,500}\][^\n]*|[^\n]*)")
_NUMBERED_LIST = re.compile(r"[ \t\r]*\n\s*+1\. \S")  # Its 1 is no value.
MAX_FIELDS = 100
MAX_VALUE_LENGTH = 1000


def read_output(text: str, read_value: Callable[[str], T]) -> T:
    """Read the `Output:` field. A reply with none may give its value apart from its working."""
    if text.startswith('"') and text.count('"') == 2 and OUTPUT.find(text):
        text = text.replace('"', "")  # The whole reply, or the field's name, is quoted.
    fields = OUTPUT.find(text)
    if len(fields) > MAX_FIELDS:
        raise UnreadableError("the reply gives several outputs")
    *earlier, last = [_value_at(text, field.end()) for field in fields] or (
        _BOXED.findall(text) or _unnamed(text)
    )
    if len(last) > MAX_VALUE_LENGTH:
        raise UnreadableError("the output is too long to be a value")
    value = read_value(last)
    for other in earlier:
        other_value = value
        with suppress(UnreadableError):
            other_value = read_value(other[:MAX_VALUE_LENGTH])
        if other_value != value:
            raise UnreadableError("the reply gives several outputs")
    return value


def read_description(text: str) -> str:
    """Read an optimizer's new description."""
    description = _unfenced(_split_update(text)[1])
    for mark in ("```", '"'):  # The whole reply, or the field's name, may be fenced or quoted.
        if text.startswith(mark) and description.count(mark) == 1:
            description = description.removeprefix(mark).removesuffix(mark).strip()
    if not description:
        raise UnreadableError("the reply has no new description")
    return description


def read_reasoning(text: str) -> str:
    """Return what an optimizer wrote beside its new description."""
    text = _split_update(text)[0]
    if fields := REASONING.find(text):
        text = text[fields[0].end() :]
    return text.strip()


def _split_update(text: str) -> tuple[str, str]:
    """Part a reply into its reasoning and its description, whichever comes first."""
    if not (fields := DESCRIPTION.find(text) or ANNOUNCEMENT.find(text)):
        return text, ""
    before, after = text[: fields[-1].start()], text[fields[-1].end() :]
    if not REASONING.find(before) and (later := REASONING.leading.search(after)):
        return after[later.start() :], after[: later.start()]
    return before, after


def _unnamed(text: str) -> list[str]:
    """Find a value that has no field: before the explanation, or stated in the last line."""
    text = _unfenced(text)
    fields, last_line = EXPLANATIONS.find(text), text.rpartition("\n")[2].strip()
    opening = text[: fields[0].start()].strip() if fields else ""
    conclusions = [_CONCLUSION.match(last_line), *_LATER_CONCLUSION.finditer(last_line)]
    starts = [found.start() for found in conclusions if found]
    stated = [last_line[start : start + MAX_VALUE_LENGTH + 1] for start in starts]
    return list(filter(None, [opening, *stated])) or [text]


def _value_at(text: str, start: int) -> str:
    match = _VALUE.match(text, start)
    assert match  # Every part of the pattern is optional.
    return "" if _NUMBERED_LIST.match(text, start) else match[1].strip()


def _unfenced(text: str) -> str:
    return _FENCE.sub(r"\1", text.strip()).strip()
