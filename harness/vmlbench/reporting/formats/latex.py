"""Tables in LaTeX, as floats that compile with any of its engines."""

import re
from collections.abc import Iterator, Sequence

from vmlbench.reporting.table import Cell, Table
from vmlbench.reporting.text import printable

PAGE_LINES = 36  # A float can't break, so a longer table becomes several.
WRAPPED_CHARACTERS = 42  # About what the wrapped columns hold in a line, between them.

_HEAD = r"""% Needs \usepackage{array,booktabs,graphicx,xcolor}.
% With pdfLaTeX, a character that its fonts lack is printed as its code point.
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
_SPECIAL = re.compile(r"-(?=-)|[^-A-Za-z0-9 !'()+,./:;=?@À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")


def latex(table: Table) -> str:
    pages = list(_pages(table))
    lines = [_HEAD]
    for number, page in enumerate(pages, 1):
        caption = _escape(re.sub(r"^Table \d+\. ", "", table.title))  # LaTeX numbers it anew.
        first = number == 1
        notes = table.footnotes if number == len(pages) else ()
        lines += [
            r"\begin{table}[htbp]",
            r"\centering\small" + ("" if first else r"\addtocounter{table}{-1}"),
            rf"\caption{{{caption}{'' if first else ' (continued)'}}}\smallskip",
            _FIT,
            rf"\begin{{tabular}}{{{_columns(table)}}}",
            r"\toprule",
            " & ".join(map(_escape, table.columns)) + r" \\",
            *page,
            r"\bottomrule",
            r"\end{tabular}}",
            *(rf"\par\smallskip{{\footnotesize\raggedright {_escape(n)}\par}}" for n in notes),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _columns(table: Table) -> str:
    wrapped = _wrapped(table)
    paragraph = rf">{{\raggedright\arraybackslash}}p{{{0.6 / max(sum(wrapped), 1):.2f}\linewidth}}"
    kinds = zip(wrapped, table.prose, strict=True)
    return "".join(paragraph if wraps else "l" if prose else "r" for wraps, prose in kinds)


def _wrapped(table: Table) -> list[bool]:
    return [any(len(row[n].text) > 60 for row in table.rows) for n in range(len(table.columns))]


def _pages(table: Table) -> Iterator[list[str]]:
    page: list[str] = []
    height = 0.0
    wrapped = _wrapped(table)
    layout = list(zip(wrapped, table.prose, strict=True))
    for section in table.sections:
        heights = [_height(row, wrapped) for row in section.rows]
        for index, (row, tall) in enumerate(zip(section.rows, heights, strict=True)):
            whole = not index and sum(heights) < PAGE_LINES  # Such a section is not broken.
            if page and height + (sum(heights) if whole else tall) > PAGE_LINES:
                yield page
                page, height = [], 0
            if not index or not page:
                page.append(r"\midrule")
                if section.title:
                    span, title = len(table.columns), _escape(section.title)
                    page.append(rf"\multicolumn{{{span}}}{{l}}{{\textbf{{{title}}}}} \\")
                    height += 1.5
            page.append(_row(row, layout))
            height += tall
    yield page


def _height(row: Sequence[Cell], wrapped: Sequence[bool]) -> float:
    share = sum(wrapped) / WRAPPED_CHARACTERS
    return max(
        1 + wraps * int(len(cell.text) * share) + 0.8 * len(cell.detail.splitlines())
        for cell, wraps in zip(row, wrapped, strict=True)
    )


def _row(row: Sequence[Cell], layout: Sequence[tuple[bool, bool]]) -> str:
    cells = (_cell(cell, *column) for cell, column in zip(row, layout, strict=True))
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell, wraps: bool, prose: bool) -> str:
    text = rf"\textcolor{{red}}{{{_escape(cell.text)}}}" if cell.red else _escape(cell.text)
    lines = [text, *(rf"{{\scriptsize {_escape(line)}}}" for line in cell.detail.splitlines())]
    if wraps or len(lines) == 1:
        return r"\newline ".join(lines)
    stack = r"\\[-2pt]".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{'l' if prose else 'r'}@{{}}}}{stack}\end{{tabular}}"


def _escape(text: str) -> str:
    def spell(match: re.Match[str]) -> str:
        sign = match[0]
        return _SPELLINGS.get(sign) or rf"\vmlchar{{{ord(sign):04X}}}{{{sign}}}\allowbreak{{}}"

    return _SPECIAL.sub(spell, printable(text))
