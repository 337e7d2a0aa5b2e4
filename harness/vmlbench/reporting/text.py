"""Keeping users' and models' text as text."""

import re

_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?%?")
_NUMBERED = re.compile(r"^(Table|Figure)s? \d+[a-z]?([,–] ?\d+[a-z]?)*\. ")


def unnumbered(title: str) -> str:
    """Drop the source's "Figure 3.", since the paper that takes it numbers it anew."""
    return _NUMBERED.sub("", title)


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, but for line feeds and tabs."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = printable(text)
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if formula else text


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
