"""Finding the one output of a learner's reply.

A reply may state a value in several places. The last statement counts if each earlier one agrees
with it, is marked less clearly, or was taken back. Otherwise the reply is unreadable.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from itertools import islice
from typing import NamedTuple, TypeVar

from vmlbench.parsing import UnreadableError
from vmlbench.parsing.chatter import DOUBT, RETRACTION, without_closing
from vmlbench.parsing.fields import EXPLANATIONS, MAX_FIELDS, Field, unfenced, without_json
from vmlbench.parsing.latex import BOX, without_latex
from vmlbench.parsing.numbers import rounds_to
from vmlbench.parsing.working import values_at

T = TypeVar("T")

MAX_VALUE_LENGTH = 1000


class Mark(IntEnum):
    """How clearly a statement is marked as the output."""

    HINTED = 0  # By a box, a sentence or its place in the reply.
    FIELD = 1
    FINAL = 2
    CORRECTED = 3


class Statement(NamedTuple):
    start: int
    mark: Mark
    values: list[str]  # Texts that must agree. The last one must be readable.
    end: int


_FIELDS = {
    Mark.CORRECTED: Field(
        r"(?:correct(?:ed)?|revised|updated|amended)(?: final)? (?:outputs?|answer|prediction)"
        r"|(?:更正|修正)后?的?(?:输出|答案)"
    ),
    Mark.FINAL: Field(r"final (?:outputs?|answer|prediction)|最终(?:输出|答案)"),
    Mark.FIELD: Field(r"(?:model |predicted )?outputs?(?: \([^()\n]{1,30}\))?|(?:模型)?输出"),
    Mark.HINTED: Field(r"answer|prediction|label|答案"),
}
OUTPUT = Field("|".join(field.name.pattern for field in _FIELDS.values()))
_TAG = re.compile(r"<(/?)(?:(?:final_)?answer|output)>", re.IGNORECASE)
_TOKEN_BOX = re.compile(r"<\|begin_of_box\|>(.{0,500}?)<\|end_of_box\|>", re.DOTALL)
_BOXED = re.compile("(?<!not )(?<!or ){0}[^{0}{1}]*{1}".format(*BOX))
_SENTENCE = re.compile(
    r"(?:(?:^|(?<=[.:!] ))(?:(?:so|therefore|thus|hence),? )?"
    r"(?:(?:since|because|based on|given)\b[^\n]{1,200}?, )?|(?=the final ))"
    r"the (?:(?P<final>final|correct) |predicted )?(?:output|answer) is\b:?"
    r"|(?:^|(?<=。))(?:(?:所以|因此)，?)?(?:最终)?(?:输出|答案)[是为]：?",
    re.IGNORECASE | re.MULTILINE,
)
_LAST_LINE = re.compile(r"[.!。]\s{0,9}\n(?=[^\n]{1,80}\Z)")
_STARTS_AS_NUMBER = re.compile(r"[\W_]*\d")
_SECOND_THOUGHT = re.compile(r"[,;.] (?:in fact|or rather|more precisely|I mean),? ", re.IGNORECASE)


def read_output(text: str, read_value: Callable[[str], T]) -> T:
    """Return what `read_value` makes of the reply's output, or raise `UnreadableError`."""

    def read(value: str) -> T:
        if len(value) > MAX_VALUE_LENGTH:
            raise UnreadableError("the output is too long to be a value")
        return read_value(_SECOND_THOUGHT.split(value)[-1])

    def readable(values: Iterable[str]) -> Iterator[T]:
        for value in values:
            with suppress(UnreadableError):
                yield read(value)

    def gives_value(statement: Statement) -> bool:
        """Tell a statement from prose, such as "The output is a real number"."""
        looks_like_one = statement.mark or _STARTS_AS_NUMBER.match(statement.values[-1])
        return bool(looks_like_one or [*readable(statement.values)])

    text = without_latex(as_fields(text)).strip()
    if not (statements := [*filter(gives_value, _statements(text))]):
        raise UnreadableError("the reply gives no output")
    last = statements[-1]
    value = read(last.values[-1])
    standing = [each for each in statements if not is_replaced(each, last, text)]
    others = {other for each in standing for other in each.values} - {last.values[-1]}
    if not all(_agrees(other, value, last.values[-1]) for other in readable(others)):
        raise UnreadableError("the reply gives several outputs")
    if _goes_on(text[last.end :], max(each.mark for each in standing)):
        raise UnreadableError("the reply goes on after its output")
    return value


def as_fields(text: str) -> str:
    """Write tags and JSON as the fields that they stand for."""
    text = unfenced(text.replace("\r\n", "\n"))
    if text.startswith('"') and text.count('"') == 2 and OUTPUT.find(text):
        text = text.replace('"', "")  # The whole reply, or the field's name, is quoted.
    text = _TAG.sub(lambda tag: "\n" if tag[1] else "\nFinal answer: ", text)
    text = _TOKEN_BOX.sub(r"\1".join(BOX), text)
    return without_json(text, OUTPUT)


def mark_of(name: re.Match[str]) -> Mark:
    """Tell how clearly a match of `OUTPUT` marks the output."""
    return next(mark for mark, field in _FIELDS.items() if field.name.fullmatch(name["name"]))


def _statements(text: str) -> list[Statement]:
    """List the places that may give a value, in order. A hint inside one is a part of it."""
    found = sorted(islice(_marked(text), 4 * MAX_FIELDS), key=lambda each: (each.start, -each.mark))
    if len(found) > MAX_FIELDS:
        raise UnreadableError("the reply gives several outputs")
    statements: list[Statement] = []
    for statement in found:
        if not statements or statement.mark or statement.start >= statements[-1].end:
            statements.append(statement)
    opening = Statement(0, Mark.HINTED, *values_at(text, 0))
    if statements and statements[0].start < opening.end:
        return statements
    return [opening, *statements]


def _marked(text: str) -> Iterator[Statement]:
    for mark, field in _FIELDS.items():
        for name in field.leading.finditer(text):
            yield Statement(name.start(), mark, *values_at(text, name.end()))
    for name in OUTPUT.anywhere.finditer(text):
        if mark := mark_of(name):  # Inside a line, a plain name may be a part of the working.
            mark = Mark.HINTED if mark == Mark.FIELD else mark
            yield Statement(name.start(), mark, *values_at(text, name.end()))
    for sentence in _SENTENCE.finditer(text):
        mark = Mark.FINAL if sentence["final"] else Mark.HINTED
        yield Statement(sentence.start(), mark, *values_at(text, sentence.end()))
    for box in _BOXED.finditer(text):
        yield Statement(box.start(), Mark.HINTED, [box[0]], box.end())
    if (line := _LAST_LINE.search(text)) and not re.search(r"[a-z]{2} [a-z]", text[line.end() :]):
        yield Statement(line.end(), Mark.HINTED, *values_at(text, line.end()))


def is_replaced(statement: Statement, last: Statement, text: str) -> bool:
    if statement is last:
        return False
    taken_back = RETRACTION.search(text, statement.start, last.start)
    return statement.mark < last.mark or last.mark == Mark.CORRECTED or bool(taken_back)


def _agrees(earlier: object, last: object, written: str) -> bool:
    if isinstance(earlier, float) and isinstance(last, float) and earlier != last:
        return rounds_to(earlier, last, written)
    return earlier == last


def _goes_on(rest: str, mark: Mark) -> bool:
    """Tell whether what follows an output may change it. Little may follow a mere hint."""
    if RETRACTION.search(rest) or DOUBT.search(rest):
        return True
    before_explanation = EXPLANATIONS.anywhere.split(without_closing(rest), maxsplit=1)[0]
    return not mark and bool(re.search(r"\d|\n\W{0,9}\w", before_explanation))
