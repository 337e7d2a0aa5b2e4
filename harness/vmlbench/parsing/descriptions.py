"""Reading an optimizer's reply: its reasoning, and its new description or its wish for none."""

import re

from vmlbench.parsing import UnreadableError
from vmlbench.parsing.chatter import RETRACTION, without_closing
from vmlbench.parsing.fields import MAX_FIELDS, REASONING, Field, unfenced, without_json

KEEP = ""  # What is read where the optimizer leaves the description as it is.

_REPLACING = r"final|revised|corrected"
_NAMES = (  # The name that the prompts ask for, and then looser ones.
    rf"(?:(?:{_REPLACING}) )?(?:new|updated|{_REPLACING}) (?:models?|patterns?) descriptions?"
    r"|新的?(?:模型|模式)描述",
    rf"(?:new|updated|{_REPLACING}) descriptions?|新的?描述",
    r"the (?:new|updated) (?:models? |patterns? )?descriptions? (?:is|are)",
)
_FIELDS = [Field(names) for names in _NAMES]
DESCRIPTION = Field("|".join(_NAMES))
_TAGGED = re.compile(r"<answer>(.*)</answer>\s*\Z", re.DOTALL)

_KEEPING = re.compile(
    r"\b(?:keep|kept|retain\w*|unchanged|same|as[ -]is|n/a|none|not applicable"
    r"|no (?:\w+ )?(?:change|update|modification|revision)s?|nothing to)\b"
    r"|不变|无需|保持|保留|同上",
    re.IGNORECASE,
)
_ABOUT_THE_UPDATE = (
    r"descriptions?|model|rule|it|before|above|previous|current|existing|needed|necessary|required"
)
_FILLER = re.compile(
    rf"{_KEEPING.pattern}|\b(?:{_ABOUT_THE_UPDATE}|I|we|will|would|should|can|be|is|are|was|the|to"
    r"|as|from|for|at|in|this|now|time|one|old|new|original|pattern|exactly|remains?|stays?|leave"
    r"|left|keeping|there|made|need|change|add|update|step)\b|[当前原有的模型式描述修更改新变需要\W]",
    re.IGNORECASE,
)
_FIRST_CLAUSE = re.compile(
    r"(\W*+\w.*?)(?:[.,;:(\n。，：]| [-–—] | (?=since|because)|\Z)(.*)", re.DOTALL
)
_REASON = re.compile(
    r"\W*(?:since|because|as|it|(?:all|every|the)(?: \w+)? (?:description|model|rule|prediction"
    r"|batch|error)s?|因为|当前)",
    re.IGNORECASE,
)
_AMENDMENT = re.compile(r"\b(?:but|except|however|add|also|only)\b|[=<>]|但|除", re.IGNORECASE)


def read_description(text: str, current: str = "") -> str:
    """Return the new description, or `KEEP`. `current` is the text that the optimizer was shown."""
    if not (description := _split(text)[1]):
        raise UnreadableError("the reply has no new description")
    return KEEP if _keeps(description, current) else description


def read_reasoning(text: str) -> str:
    """Return what an optimizer wrote beside its new description."""
    text = _split(text)[0]
    if fields := REASONING.find(text):
        text = text[fields[0].end() :]
    return text.strip()


def _split(text: str) -> tuple[str, str]:
    """Part a reply into its reasoning and its one description, whichever comes first."""
    if text.startswith("<answer>") and (tagged := _TAGGED.match(text)):
        text = tagged[1]
    text = without_json(text.replace("\r\n", "\n"), DESCRIPTION, REASONING)
    if not (names := _names(text)) or len(names) > MAX_FIELDS:
        return text, ""
    last = names[-1]
    reasoning, after = text[: last.start()], text[last.end() :]
    if not REASONING.find(reasoning) and (later := _later_reasoning(after)):
        reasoning, after = after[later:], after[:later]
    description = _cleaned(after, last, text)
    if len(names) > 1 and not re.search(_REPLACING, last["name"], re.IGNORECASE):
        draft = text[names[-2].end() : last.start()]
        is_heading = not re.search(r"\w", draft)
        if not (is_heading or RETRACTION.search(draft) or description in draft):
            return text, ""
    return reasoning, description


def _names(text: str) -> list[re.Match[str]]:
    """Find the field by its clearest name. A less clear one may be a line of the description."""
    for field in _FIELDS:
        leading = list(field.leading.finditer(text))
        if names := [name for name in leading if not name["indent"]] or leading:
            later = DESCRIPTION.leading.finditer(text, names[-1].end())
            replacing = (name for name in later if re.match(_REPLACING, name["name"].lower()))
            return [*names, *(name for name in replacing if not name["indent"])]
    return next(filter(None, (field.find(text) for field in _FIELDS)), [])


def _later_reasoning(text: str) -> int:
    """Find the field after a description, unless the description introduces it as its own line."""
    for name in REASONING.leading.finditer(text):
        if name.start() and not name["indent"] and text[: name.start()].rstrip()[-1:] not in ":：":
            return name.start()
    return 0


def _cleaned(description: str, name: re.Match[str], reply: str) -> str:
    """Drop closing words, and the markup that is the reply's and not the description's."""
    description = description.strip()
    if name["unclosed"] and description.count(name["mark"]) % 2:
        description = description.replace(name["mark"], "", 1)
    for mark in ("```", '"'):  # The whole reply, or the field's name, may be fenced or quoted.
        if reply.startswith(mark) and description.count(mark) == 1:
            before, _, after = description.partition(mark)
            description = f"{before}{after}".strip()
    description = unfenced(without_closing(description))
    return tagged[1].strip() if (tagged := _TAGGED.match(description)) else description


def _keeps(description: str, current: str) -> bool:
    """Tell "Keep it unchanged" from a description that begins with such words."""
    if not (parts := _FIRST_CLAUSE.match(description)):
        raise UnreadableError("the description has no words")
    opening, rest = parts.groups()
    if not _KEEPING.search(opening) or _FILLER.sub("", opening):
        return False
    restated = rest.strip(' \n`"*.)')
    if restated in current or not _FILLER.sub("", rest):
        return True
    if _REASON.match(rest) and not _AMENDMENT.search(rest):
        return True
    if re.search(rf"\b(?:{_ABOUT_THE_UPDATE})\b|描述", opening, re.IGNORECASE):
        raise UnreadableError("the new description leans on the old one")
    return False
