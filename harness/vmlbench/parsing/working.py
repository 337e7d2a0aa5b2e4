"""Following a value over the lines of its working."""

import re

from vmlbench.parsing.values import EXPLAINS, NUMERAL, OPERATION

MAX_LINES = 50

# Past blank lines and fences: a list, a lead-in with the line after it, or one line.
_GAP = r"(?:\s|```\w*\n|\$\$(?=\n.))*+"
_FIRST_LINE = re.compile(rf"{_GAP}(\[[^\]]{{0,500}}\][^\n]*|[^\n\d]* is:\s*\n[^\n]*|[^\n]*)")
_NEXT_LINE = re.compile(rf"{_GAP}\$*([^\n]*)")
_NUMBERED_LIST = re.compile(r"(?:\A|[ \t]*\n)\s*+1\. \S")  # Its 1 is no value.
_CONTINUES = re.compile(r"[=≈×÷/](?!=)|[-−+*] ?[\d(.$€]|(?:plus|minus|times)\b", re.IGNORECASE)
_STEP = re.compile(r"(?:then|next|add|subtract|multipl|divid|round|total)", re.IGNORECASE)
_WORD = re.compile(r":|\b(?!(?:sin|cos|tan|exp|log|sqrt|output|input)\b)[^\W\d]{3}", re.IGNORECASE)


def values_at(text: str, start: int) -> tuple[list[str], int]:
    """Return the lines from `start` that give a value, the result last, and where they end."""
    line = _FIRST_LINE.match(text, start)
    if not line or _NUMBERED_LIST.match(text, start):
        return [""], start
    lines, end = [line[1].strip()], line.end()
    for _ in range(MAX_LINES):
        if not (line := _NEXT_LINE.match(text, end)) or not NUMERAL.search(line[1]):
            break
        if _CONTINUES.match(line[1]):
            lines[-1] += f" {line[1].strip()}"
        elif _is_working(line[1], lines[-1]):
            lines.append(line[1].strip())
        else:
            break
        end = line.end()
    return [line for n, line in enumerate(lines, 1) if not _is_used(line, lines[n:])], end


def _is_working(line: str, previous: str) -> bool:
    """Tell more arithmetic from a remark or another field."""
    if not _WORD.search(line):
        return True
    if _STEP.match(line) and NUMERAL.search(previous):
        return True
    is_unfinished = "=" in previous and OPERATION.search(previous) and not _WORD.search(previous)
    return bool(is_unfinished and not EXPLAINS.match(line) and not re.search("[:：]", line))


def _is_used(line: str, later: list[str]) -> bool:
    """Tell whether a line works out a number that a later line builds on."""
    used = {number for each in later for number in NUMERAL.findall(each)}
    return bool(OPERATION.search(line)) and not used.isdisjoint(NUMERAL.findall(line)[-1:])
