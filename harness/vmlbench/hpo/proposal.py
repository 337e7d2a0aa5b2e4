"""Read the one configuration that a reply proposes, as a person would, or say why not."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from vmlbench.hpo.space import Config, Real, Space, as_json, check
from vmlbench.parsing import UnreadableError

_LABEL = re.compile(
    r"(?:^[ \t*#>_-]*(?:(?:final|next) )?(?:output|answer|config|configuration)|\b(?-i:Output))"
    r"[*_ ]*:",
    re.IGNORECASE | re.MULTILINE,
)
_PUNCTUATION = str.maketrans("−“”‘’｛｝［］：，\N{NO-BREAK SPACE}", "-\"\"''{}[]:, ")
_STRING_OR_MARK = re.compile(r'"[^"\n]*"|[^\0-\x7f]')
_JSON_WORDS = {"true": True, "false": False, "null": None}
_BAD_LITERAL = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
_OPENS_WITH_KEY = re.compile(r"""\{\s*(?:["']|\w+\s*:)""")


def read_proposal(reply: str, space: Space) -> Config:
    """Return the checked configuration, or raise `UnreadableError`."""
    return check(space, read_entries(reply, space))


def read_entries(reply: str, space: Space) -> dict[str, Any]:
    """Return the configuration as it is written.

    Where there is a label, such as `Output:`, only what follows it counts. That must hold one
    configuration, since the first or the last of several would be a guess.
    """
    answer = _LABEL.split(_STRING_OR_MARK.sub(_plain, reply), maxsplit=1)[-1]
    found = [_unwrap(_parse(text), space) for text in _objects(answer)]
    if not found:
        raise UnreadableError("the answer holds no JSON object")
    if any(other != found[0] for other in found):
        raise UnreadableError("the answer holds several configurations instead of one")
    return found[0]


def read_proposals(reply: str, space: Space) -> list[Config]:
    """Return each valid configuration in a reply: an object, or a list of values in order.

    They are only candidates, so a number out of range is moved to the nearest end.
    """
    text = _STRING_OR_MARK.sub(_plain, reply)
    found: list[Config] = []
    opened: list[int] = []
    for mark in re.finditer(r"[\[\]{}]", text):
        if mark[0] in "[{":
            opened.append(mark.start())
        elif opened:
            with suppress(UnreadableError, *_BAD_LITERAL):
                found.append(_candidate(text[opened.pop() : mark.end()], space))
    if not found:
        raise UnreadableError("the answer holds no valid configuration")
    return list({as_json(config): config for config in found}.values())


def _candidate(text: str, space: Space) -> Config:
    node = ast.parse(text, mode="eval").body
    if isinstance(node, ast.List):  # A choice may come without its quotes.
        values = (
            _JSON_WORDS.get(item.id, item.id) if isinstance(item, ast.Name) else _literal(item)
            for item in node.elts
        )
        entries: dict[str, Any] = dict(zip(space, values, strict=True))
    else:
        entries = _parse(text)
    for name, parameter in space.items():
        if isinstance(parameter, Real) and type(entries.get(name)) in (int, float):
            inside = min(max(entries[name], parameter.low), parameter.high)
            entries[name] = parameter.at(parameter.position(inside))
    return check(space, entries)


def _plain(match: re.Match[str]) -> str:
    """Make punctuation ASCII, but not inside a string, which may name a choice."""
    return match[0] if match[0].startswith('"') else match[0].translate(_PUNCTUATION)


def _objects(text: str) -> Iterator[str]:
    """Yield each outermost pair of braces that opens with a key, which `{x1, x2}` does not."""
    depth = start = 0
    for brace in re.finditer(r"[{}]", text):
        if brace[0] == "}":
            if depth == 1:
                yield text[start : brace.end()]
            depth = max(depth - 1, 0)
        elif depth:
            depth += 1
        elif _OPENS_WITH_KEY.match(text, brace.start()):
            depth, start = 1, brace.start()
    if depth:
        raise UnreadableError("the JSON object is not closed")


def _parse(text: str) -> dict[str, Any]:
    """Read JSON or a Python literal, which models mix freely. Nothing is run."""
    try:
        parsed: dict[str, Any] = _literal(ast.parse(text, mode="eval").body)
    except _BAD_LITERAL as error:
        raise UnreadableError(
            "the object is not valid JSON, with quoted names, plain values and no comments"
        ) from error
    if not isinstance(parsed, dict):
        raise UnreadableError("the object must give a value for each name")
    return parsed


def _literal(node: ast.expr | None) -> Any:
    if node is None:
        raise ValueError("A dictionary is unpacked.")
    if isinstance(node, ast.Name) and node.id in _JSON_WORDS:
        return _JSON_WORDS[node.id]
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(item) for item in node.elts]
    if not isinstance(node, ast.Dict):
        return ast.literal_eval(node)
    entries: dict[str, Any] = {}
    for key, item in zip(node.keys, node.values, strict=True):
        name, value = str(_literal(key)), _literal(item)
        if entries.setdefault(name, value) != value:
            raise UnreadableError(f"{as_json(name)} is given two values")
    return entries


def _unwrap(entries: dict[str, Any], space: Space) -> dict[str, Any]:
    """Open `{"config": {...}}`, and read `{"x": [a, b]}` as x1 and x2 where those are the names."""
    if len(entries) == 1:
        ((name, value),) = entries.items()
        if isinstance(value, dict) and name not in space:
            return _unwrap(value, space)
        if isinstance(value, list) and f"{name}1" in space:
            return {f"{name}{number}": item for number, item in enumerate(value, 1)}
    return entries
