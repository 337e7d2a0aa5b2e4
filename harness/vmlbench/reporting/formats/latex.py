"""Tables in LaTeX, as floats that compile with any of its engines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase

from vmlbench.reporting.names import title_name
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.reporting.text import printable, unnumbered

PAGE_LINES = 36  # A float can't break, so a longer table becomes several.
WRAPPED_CHARACTERS = 42  # About what the wrapped columns hold in a line, between them.
NOTE_CHARACTERS = 120  # In a line of the notes.

_HEAD = r"""% Needs \usepackage{array,booktabs,graphicx,xcolor}."""
_CHARACTERS = r"""% With pdfLaTeX, a character that its fonts lack is printed as its code point.
\providecommand{\vmlchar}[2]{\ifdefined\Umathchar #2\else[U+#1]\fi}"""
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_MATH = {
    "↓": "downarrow", "↑": "uparrow", "→": "rightarrow", "←": "leftarrow", "±": "pm",
    "×": "times", "÷": "div", "·": "cdot", "≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq",
    "∞": "infty", "θ": "theta", "π": "pi", "ε": "epsilon", "σ": "sigma", "μ": "mu",
}  # fmt: skip
_SPELLINGS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"$\\{name}$" for sign, name in _MATH.items()},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # After a row's end, they would be its options.
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}", "-": "-{}", "−": "$-$", "–": "--{}", "—": "---{}", "…": r"\dots{}",
    "‘": "`{}", "’": "'{}", "“": "``{}", "”": "''{}", "²": "$^2$", "³": "$^3$", "\n": " ",
    "\t": " ",
}  # fmt: skip
_MEANS = r"In parentheses: the mean $\pm$ the standard deviation of runs."
_MODEL = re.compile(r"^[a-z]+:[\w.-]+/(\S+)")
_SETTINGS = re.compile(r"(?<=\S) \[(\w+=.*)\]$")  # At the end of a label.
_SPREAD = re.compile(r"(mean |± )-?\d|[-\d.e]+ to [-\d.e]+$")
_SPECIAL = re.compile(r"-(?=-)|[^-A-Za-z0-9 !'()+,./:;=?@À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")


def latex(table: Table, label: str = "") -> str:
    """A cell takes one line. What else it says is in a lettered note beneath the table."""
    table, lines = _with_short_names(table), [_HEAD]
    pages = list(_pages(table))
    for number, page in enumerate(pages, 1):
        first, letters = number == 1, _Letters()
        head = " & ".join(_cell(Cell(name), letters) for name in table.columns) + r" \\"
        body = list(_body(table, page, letters))
        caption = _escape(unnumbered(table.title)) + ("" if first else " (continued)")
        name = re.sub(r"[^A-Za-z0-9:.-]+", "-", label or table.name or title_name(table.title))
        notes = [
            *letters.notes,
            *[_MEANS] * any(r"{\scriptsize (" in line for line in body),
            *map(_escape, table.footnotes if number == len(pages) else ()),
        ]
        lines += [
            r"\begin{table}[htbp]",
            r"\centering\small" + ("" if first else r"\addtocounter{table}{-1}"),
            rf"\caption{{{caption}}}" + (rf"\label{{tab:{name}}}" if first else "") + r"\smallskip",
            _FIT,
            rf"\begin{{tabular}}{{{_columns(table)}}}",
            r"\toprule",
            head,
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            *([r"\par\smallskip{\scriptsize\raggedright", *notes, r"\par}"] if notes else []),
            r"\end{table}",
        ]
    text = "\n".join(lines) + "\n"
    return text.replace(_HEAD, f"{_HEAD}\n{_CHARACTERS}", 1) if r"\vmlchar{" in text else text


def _with_short_names(table: Table) -> Table:
    """Drop the backend and publisher from models' names, unless that makes two alike."""
    names = {row[0].text for row in table.rows} | set(table.columns)
    models = {match[0]: match[1] for name in names for match in _MODEL.finditer(name)}
    if len(set(models.values())) < len(models):
        return table

    def short(text: str) -> str:
        return _MODEL.sub(lambda match: match[1], text)

    sections = [
        replace(
            each, rows=[[replace(row[0], text=short(row[0].text)), *row[1:]] for row in each.rows]
        )
        for each in table.sections
    ]
    return replace(table, columns=list(map(short, table.columns)), sections=sections)


class _Letters:
    """The lettered notes of one float. Cells that say the same share a letter."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def mark(self, note: str) -> str:
        rounds, place = divmod(len(self._marks), len(ascii_lowercase))
        letters = ascii_lowercase[rounds - 1 : rounds] + ascii_lowercase[place]
        return self._marks.setdefault(note, rf"\textsuperscript{{{letters}}}") if note else ""

    @property
    def notes(self) -> list[str]:
        return [f"{mark}{_escape(note)}." for note, mark in self._marks.items()]


def _columns(table: Table) -> str:
    wrapped = _wrapped(table)
    paragraph = rf">{{\raggedright\arraybackslash}}p{{{0.6 / max(sum(wrapped), 1):.2f}\linewidth}}"
    kinds = zip(wrapped, table.prose, strict=True)
    return "".join(paragraph if wraps else "l" if prose else "r" for wraps, prose in kinds)


def _wrapped(table: Table) -> list[bool]:
    return [
        any(len(_parts(row[n])[0]) > 60 for row in table.rows) for n in range(len(table.columns))
    ]


def _pages(table: Table) -> Iterator[list[Section]]:
    page: list[Section] = []
    height = 0.0
    wrapped = _wrapped(table)
    for section in table.sections:
        heights = [_height(row, wrapped) for row in section.rows]
        for index, (row, tall) in enumerate(zip(section.rows, heights, strict=True)):
            whole = not index and sum(heights) < PAGE_LINES  # Such a section is not broken.
            if page and height + (sum(heights) if whole else tall) > PAGE_LINES:
                yield page
                page, height = [], 0
            if not index or not page:
                page.append(Section([], section.title))
                height += 1.5 * bool(section.title)
            page[-1] = Section([*page[-1].rows, row], section.title)
            height += tall
    yield page


def _height(row: Sequence[Cell], wrapped: Sequence[bool]) -> float:
    """In lines, with room for the notes that the row adds."""
    share = sum(wrapped) / WRAPPED_CHARACTERS
    lines = (wraps * int(len(cell.text) * share) for cell, wraps in zip(row, wrapped, strict=True))
    return 1 + max(lines) + sum(len(_parts(cell)[2]) for cell in row) / NOTE_CHARACTERS


def _body(table: Table, sections: Sequence[Section], letters: _Letters) -> Iterator[str]:
    for section in sections:
        yield r"\midrule"
        if section.title:
            title = _cell(Cell(section.title), letters)
            yield rf"\multicolumn{{{len(table.columns)}}}{{l}}{{\emph{{{title}}}}} \\"
        yield from (
            " & ".join(_cell(cell, letters) for cell in row) + r" \\" for row in section.rows
        )


def _parts(cell: Cell) -> tuple[str, str, str]:
    """Split a cell into its text, the spread that stays beside it, and its note."""
    text, *settings = _SETTINGS.split(cell.text)
    lines = [line for line in cell.detail.splitlines() if line != "0% unanswered"]
    spread = lines.pop(0) if lines and _SPREAD.match(lines[0]) else ""
    if count := re.fullmatch(r"(\S+) \((Best@\d+)\)", text):
        text, lines = count[1], [count[2], *lines]
    return text, spread, "; ".join(filter(None, [*settings, *lines]))


def _cell(cell: Cell, letters: _Letters) -> str:
    text, spread, note = _parts(cell)
    text = rf"\textbf{{{_escape(text)}}}" if cell.bold else _escape(text)
    text = rf"\textcolor{{red}}{{{text}}}" if cell.red else text
    spread = f"({spread.removeprefix('mean ')})" if spread.startswith("mean") else spread
    return text + (rf" {{\scriptsize {_escape(spread)}}}" if spread else "") + letters.mark(note)


def _escape(text: str) -> str:
    def spell(match: re.Match[str]) -> str:
        sign = match[0]
        return _SPELLINGS.get(sign) or rf"\vmlchar{{{ord(sign):04X}}}{{{sign}}}\allowbreak{{}}"

    return _SPECIAL.sub(spell, printable(text))
