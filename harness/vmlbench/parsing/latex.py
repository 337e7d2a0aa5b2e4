"""Turning the LaTeX of a reply into plain text."""

import re

BOX = "⟦", "⟧"  # What `\boxed` leaves around its content.
MAX_NESTING = 8

_MATRIX = re.compile(
    r"\\begin\{(\w?matrix|array)\}(?:\{[lcr]+\})?(.{0,500}?)\\end\{\1\}", re.DOTALL
)
_SPELLINGS = {
    r"\\(?:begin|end)\{(?:align|equation|gather|split)\w*\*?\}|\\\\(?=\s|&|$)": "\n",
    r"(?<=\d)(?:\{,\}|\\,|,\\!)(?=\d{3}\b)": ",",
    r"\\(?:left|right|displaystyle|!)(?![a-z])|\\[()\[\]]|&(?= ?(?:=|\\approx))": "",
    r"\\(?:q?quad|[,;: ])": " ",
    r"\\approx": "≈",
    r"\\(?:times|cdot)": "×",
    r"\^\{?\\circ\}?": "°",
    r"\\(?=[%$])": "",
}
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_BOXED = re.compile(r"\\(?:boxed|fbox)\{([^{}]*)\}")
_GROUP = re.compile(r"(?:\\(?:text\w*|math\w+|mbox|hat|boldsymbol)|(?<=[_^]))\{([^{}]*)\}")
_OTHER_COMMAND = re.compile(r"\\(?![dt]?frac)([a-z]+)\{([^{}]*)\}")


def without_latex(text: str) -> str:
    """Spell out the commands that values are written with. Dollar signs stay."""
    if "\\" not in text and "{" not in text:
        return text
    text = _MATRIX.sub(_as_list, text)
    for pattern, plain in _SPELLINGS.items():
        text = re.sub(pattern, plain, text)
    for _ in range(MAX_NESTING):  # From the innermost braces outwards.
        before = text
        text = _FRACTION.sub(_as_quotient, _GROUP.sub(r"\1", text))
        text = _OTHER_COMMAND.sub(r"\1(\2)", _BOXED.sub(r"\1".join(BOX), text))
        if text == before:
            break
    return text


def _as_list(matrix: re.Match[str]) -> str:
    cells = filter(None, map(str.strip, re.split(r"&|\\\\", matrix[2])))
    return f"[{', '.join(cells)}]"


def _as_quotient(fraction: re.Match[str]) -> str:
    """A space keeps the whole part of a mixed number from joining the numerator."""
    parts = [part.strip() for part in fraction.groups()]
    quotient = "/".join(part if re.fullmatch(r"-?[\w.]+", part) else f"({part})" for part in parts)
    follows_digit = fraction.string[fraction.start() - 1 : fraction.start()].isdigit()
    return f" {quotient}" if follows_digit else quotient
