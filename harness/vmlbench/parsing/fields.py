"""Finding the named fields of a reply, in English or Chinese and however they are decorated."""

import json
import re
from collections.abc import Sequence
from itertools import islice

MAX_FIELDS = 100
_FLAGS = re.IGNORECASE | re.MULTILINE
_BULLET = r"[ \t]{0,12}(?:[-*+•] {1,3})?"
# A number marks a field only where it ends a list of steps. Earlier ones are the working.
_LAST_STEP = r"(?<=\n)\d{1,2}(?:[.)] |、)(?=[^\n]{1,200}\Z)"


class Field:
    """A match's group `unclosed` is set where emphasis opens at the name and ends later."""

    def __init__(self, names: str) -> None:
        self.name = re.compile(names, _FLAGS)
        name = rf"(?P<mark>[*_`\"']{{0,3}})(?P<name>{names})"
        colon = r"(?P=mark) {0,3}[:：]| {0,3}[:：](?P=mark)|(?P<unclosed>[:：])"
        heading = r"(?P=mark)[ \t]{0,3}$"
        indent = rf"(?P<indent>{_LAST_STEP}|{_BULLET})(?:[#>]{{1,6}} {{0,3}})?"
        mention = rf'(?<=[a-z] )"(?:{names}):"|(?<=[a-z] ")(?:{names}):"'  # A quoted instruction.
        self.leading = re.compile(rf"^{indent}{name}(?:{colon}|{heading})", _FLAGS)
        self.anywhere = re.compile(rf"(?<![a-z])(?!{mention}){name}(?:{colon})", _FLAGS)

    def find(self, text: str) -> list[re.Match[str]]:
        """Find the field's name at the starts of lines or, failing that, within them."""
        return list(self.leading.finditer(text)) or list(self.anywhere.finditer(text))


EXPLANATIONS = Field(r"explanations?|解释")
REASONING = Field(r"reasoning|推理")

_OBJECT = re.compile(r'(?:```(?:json)?\s*)?(?=\{\s*")')
_CLOSING_FENCE = re.compile(r"(?:\s*```)?")
_decoder = json.JSONDecoder(object_pairs_hook=tuple, strict=False)


def without_json(text: str, wanted: Field, *others: Field) -> str:
    """Write each JSON object that has the `wanted` field as lines of these fields."""
    pieces, end = [], 0
    for opening in islice(_OBJECT.finditer(text), MAX_FIELDS):
        if opening.start() < end:
            continue
        try:
            pairs, length = _decoder.raw_decode(text, opening.end())
        except (ValueError, RecursionError):
            continue
        if lines := _lines(pairs, wanted):
            before = [line for field in others for line in _lines(pairs, field)]
            pieces += [text[end : opening.start()], *before, *lines]
            fence = _CLOSING_FENCE.match(text, length)
            end = fence.end() if fence and opening[0] else length
    return "\n".join([*pieces, text[end:]]).strip()


def _lines(pairs: Sequence[tuple[str, object]], field: Field) -> list[str]:
    named = ((key.replace("_", " "), value) for key, value in pairs)
    return [f"{key}: {_as_text(value)}" for key, value in named if field.name.fullmatch(key)]


def _as_text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if isinstance(value, tuple):  # An object.
        return "\n".join(f"{key}: {_as_text(item)}" for key, item in value)
    return value if isinstance(value, str) else json.dumps(value)


def unfenced(text: str) -> str:
    """Return the inside of a text that is one fenced block."""
    block = re.fullmatch(r"```(?:\w*\n)?(.*)```", text.strip(), re.DOTALL)
    return (block[1] if block and "```" not in block[1] else text).strip()
