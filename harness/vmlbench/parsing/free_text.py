"""Finding an output that is free text. Any words could be one, so only its place can mark it."""

import re
from itertools import islice, takewhile

from vmlbench.parsing import UnreadableError
from vmlbench.parsing.chatter import DOUBT, RETRACTION, without_closing
from vmlbench.parsing.fields import (
    EXPLANATIONS,
    MAX_FIELDS,
    REASONING,
    Field,
    unfenced,
)
from vmlbench.parsing.outputs import OUTPUT, Mark, Statement, as_fields, is_replaced, mark_of

_SECOND_THOUGHT = (
    r"wait|actually|hm+|hold|sorry|oops|correct\w*|revised|updated|final|no|or|on|i|my|let|but"
    r"|however|alternatively|scratch|that|this|outputs?|answer"
)
_REMARK_START = (  # Whole words, since a reply is matched as it is written.
    rf"(?!(?:{_SECOND_THOUGHT})\b)[a-z]++\W"
    r"|(?:this|that) (?:(?:is|was) )?+(?!is\b|was\b|wrong|incorrect|not\b|\w+n't)\w++[^\w']"
)
# A reply that opens with its output ends with that line, unless the next one may take it back.
FIRST_LINE = (
    r"(?i:\s*+(?P<line>[ *#]*+(?:output|输出)[* ]*+[:：][* ]*+[^\s`][^\n]*+)(?<![:：])"
    rf"(?=\n\s*+(?:(?P=line)\n|\W*+(?:{_REMARK_START}))))"
)

_INPUT = Field(r"inputs?|输入")
_REMARK = Field(rf"{EXPLANATIONS.name.pattern}|{REASONING.name.pattern}|notes?")
_TRAILING_REMARK = re.compile(rf" \(?\**(?:{EXPLANATIONS.name.pattern})\**[:：].*", re.IGNORECASE)
_NO_VALUE = re.compile(r"|\*\*|```\w*")  # What may follow a name whose value is beneath it.
_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)]) +")
_DECORATED = re.compile(
    r"\*\*((?:(?!\*\*).)+)\*\*\.?|\*([^*]+)\*|`+([^`]+)`+\.?|\"([^\"]+)\"\.?|“([^“”]+)”\.?"
    r"|'([^']+)'|\$*\\boxed\{(?:\\text\{([^{}]+)\}|([^{}]+))\}\$*\.?"
)
_SENTENCE = re.compile(
    r"(?:^|(?<=[.!] ))(?:(?:so|therefore|thus|hence),? )?the (?:final )?(?:output|answer) is\b:?",
    re.IGNORECASE | re.MULTILINE,
)


def read_text(reply: str) -> str:
    """Return the reply's one output, or raise `UnreadableError`."""
    text = _without_further_examples(as_fields(reply))
    if not (statements := _statements(text)):
        return _unmarked(text)
    last = statements[-1]
    if not (value := last.values[0]):
        raise UnreadableError("the reply gives no output")
    standing = (each.values[0] for each in statements if not is_replaced(each, last, text))
    if len({other.casefold().rstrip(".") for other in standing if other}) > 1:
        raise UnreadableError("the reply gives several outputs")
    if RETRACTION.search(rest := text[last.end :]) or DOUBT.search(rest):
        raise UnreadableError("the reply goes on after its output")
    return value


def undecorated(text: str) -> str:
    """Drop the emphasis, quotes or box around a whole text."""
    while found := _DECORATED.fullmatch(text := text.strip()):
        text = found[found.lastindex or 0]
    return text


def _without_further_examples(text: str) -> str:
    """After its output, a small model may make up more inputs and answer those."""
    output, given = OUTPUT.leading.search(text), _INPUT.leading.search(text)
    return text[: given.start()] if output and given and output.start() < given.start() else text


def _statements(text: str) -> list[Statement]:
    names = [*islice(OUTPUT.leading.finditer(text), MAX_FIELDS + 1)]
    if len(names := names or OUTPUT.find(text)) > MAX_FIELDS:
        raise UnreadableError("the reply gives several outputs")
    found = [Statement(name.start(), mark_of(name), *_value(text, name)) for name in names]
    sentences = islice(_SENTENCE.finditer(text), MAX_FIELDS)
    return found or [Statement(s.start(), Mark.HINTED, *_value(text, s)) for s in sentences]


def _value(text: str, name: re.Match[str]) -> tuple[list[str], int]:
    """Take the rest of the name's line or else the block beneath it, and tell where that ends."""
    line, _, beneath = text[name.end() :].partition("\n")
    if not _NO_VALUE.fullmatch(line.strip()) and not _leads_in(line, beneath):
        value = _TRAILING_REMARK.sub("", line).strip()
        if again := OUTPUT.leading.match(value):  # It repeats the name that it was started with.
            value = value[again.end() :]
        if name.groupdict().get("unclosed") and name["mark"]:
            value = value.removesuffix(name["mark"])
        return [undecorated(value)], name.end() + len(line)
    lines = _block(beneath)
    end = text.index(lines[-1], name.end()) + len(lines[-1]) if lines else name.end()
    return [_joined(lines)], end


def _leads_in(line: str, beneath: str) -> bool:
    return line.rstrip().endswith((":", "：")) and bool(_block(beneath))


def _block(text: str) -> list[str]:
    """The first lines, up to an empty one, a fence or another field."""

    def belongs(line: str) -> bool:
        is_field = any(field.leading.match(line) for field in (OUTPUT, _INPUT, _REMARK))
        return bool(line) and not is_field and not line.startswith("```")

    lines = re.sub(r"\A```\w*\n", "", text.lstrip()).splitlines()
    return [*takewhile(belongs, map(str.strip, lines))]


def _joined(lines: list[str]) -> str:
    bullets = [*takewhile(bool, map(_BULLET.match, lines))]
    items = [undecorated(bullet.string[bullet.end() :]) for bullet in bullets if bullet]
    return ", ".join(items) or undecorated("\n".join(lines))


def _unmarked(text: str) -> str:
    """A reply with no field is the output if it is one line, or one block after a lead-in."""
    if remark := _REMARK.leading.search(text):
        text = text[: remark.start()]
    first, _, beneath = text.strip().partition("\n")
    rest = unfenced(without_closing(beneath) if first.endswith(":") else beneath)
    if _leads_in(first, rest) and "\n\n" not in rest:
        return _joined(_block(rest))
    if not first or without_closing(rest) or first.endswith((":", "：")):
        raise UnreadableError("the reply gives no output")
    return undecorated(first)
