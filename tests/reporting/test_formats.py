import csv
import io
import string
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from tests.reporting.hostile import HOSTILE
from vmlbench.reporting.figure import Band, Figure, Level, Line, Panel, Points, Regions, Span
from vmlbench.reporting.formats.latex import latex
from vmlbench.reporting.formats.markdown import markdown
from vmlbench.reporting.formats.spreadsheet import spreadsheet
from vmlbench.reporting.page import Page as ReportPage
from vmlbench.reporting.plotting import plot
from vmlbench.reporting.site.html import page_html
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.reporting.terminal import print_tables
from vmlbench.reporting.text import printable

PLACES = 8  # In which `everywhere` puts its text.
LONG_NAME = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"


def everywhere(text):
    row = [Cell(text), Cell(text, text, red=True, runs=("id",))]
    return Table(text, ["Name", text], [Section([row], text)], [text], commands=[text])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)

    def count(self, text):
        return sum(printable(text) in each for each in self.texts)


def rendered_markdown(text):
    return Page(MarkdownIt("commonmark").enable("table").render(markdown(everywhere(text))))


def on_terminal(table, width, **options):
    console = Console(file=io.StringIO(), width=width, **options)
    print_tables([table], console)
    return console.file.getvalue()


def test_hostile_text_stays_text_in_markdown():
    assert rendered_markdown(HOSTILE).count(HOSTILE) == PLACES


@given(st.text("a1 \\`*_[]()<>|~&$#-+.!:=", min_size=1).map(str.strip).filter(str.isprintable))
def test_no_text_adds_an_element_to_markdown(text):
    assert rendered_markdown(text).tags <= rendered_markdown("plain").tags


def test_hostile_text_stays_text_in_html():
    def page(text):
        return Page(page_html(ReportPage("c", "c", "", [everywhere(text)])).make().decode())

    assert page(HOSTILE).count(HOSTILE) == PLACES
    assert page(HOSTILE).tags == page("plain").tags


def test_hostile_text_stays_text_in_csv_and_numbers_stay_numbers():
    head, row = csv.reader(io.StringIO(spreadsheet(everywhere(HOSTILE)).removeprefix("\ufeff")))
    safe = f"'{printable(HOSTILE)}"
    assert head == ["Section", "Name", safe, f"{safe} (notes)"]
    assert row == [safe, safe, safe, f"red; {printable(HOSTILE)}"]
    assert spreadsheet(everywhere("-1.5e-03")).splitlines()[1].startswith("-1.5e-03,")


def test_hostile_text_stays_text_on_a_terminal():
    shown = on_terminal(everywhere(HOSTILE), 400, force_terminal=True, color_system="standard")
    assert shown.count(printable(HOSTILE)) == PLACES
    assert "\x1b]" not in shown
    assert "\x07" not in shown


@pytest.mark.parametrize("width", [40, 60, 80, 120])
@pytest.mark.parametrize("columns", [2, 6, 12])
def test_a_narrow_terminal_breaks_no_number_and_no_name(width, columns):
    numbers = [f"{70442 + n}.614" for n in range(columns)]
    row = [Cell(LONG_NAME), *(Cell(n, "mean 14324.618 ± 31371.402", red=True) for n in numbers)]
    table = Table("T", ["Model", *(f"Run {n}" for n in range(columns))], [Section([row], "中文")])
    shown = on_terminal(table, width)
    assert max(map(cell_len, shown.splitlines())) <= width
    assert LONG_NAME in shown
    assert all(f"{number} (red)" in shown for number in numbers)
    assert shown.count("31371.402") == columns


@pytest.fixture
def compiled(program, tmp_path):
    def text_of_pdf(*fragments):
        preamble = r"\documentclass{article}\usepackage{array,booktabs,graphicx,xcolor}"
        body = "\\clearpage\n".join(fragments)
        source = f"{preamble}\n\\begin{{document}}\n{body}\\end{{document}}\n"
        (tmp_path / "t.tex").write_text(source, encoding="utf-8")
        options = {
            "cwd": tmp_path,
            "capture_output": True,
            "encoding": "utf-8",
            "errors": "replace",
        }
        done = subprocess.run([program("pdflatex"), "-interaction=nonstopmode", "t.tex"], **options)
        assert done.returncode == 0, done.stdout
        assert "Float too large" not in done.stdout
        return subprocess.run([program("pdftotext"), "t.pdf", "-"], **options).stdout

    return text_of_pdf


def test_hostile_text_stays_text_in_latex(compiled):
    every_sign = "".join(map(chr, range(0x80, 0x100))) + string.punctuation + "↓↑±×−–…θ🔴"
    shown = compiled(
        latex(everywhere(HOSTILE)), latex(Table("", ["Signs"], [Section([[Cell(every_sign)]])]))
    )
    assert shown.count("\\input{x}") == PLACES - 1  # Commands are no part of a paper.
    assert "[U+4E2D]" in shown


def test_a_long_table_loses_no_row_in_latex(compiled):
    rows = [[Cell(f"[row{n}]"), Cell("1", "mean\nspread")] for n in range(60)]
    shown = compiled(latex(Table("Long", ["Name", "Score"], [Section(rows, "Part")])))
    assert all(f"[row{n}]" in shown for n in range(60))


def test_every_table_of_a_report_compiles(compiled, reported):
    fragments = [path.read_text(encoding="utf-8") for path in sorted(reported.rglob("*.tex"))]
    assert "Reg-Linear" in compiled(*fragments)


@pytest.mark.filterwarnings("error")
def test_a_figure_takes_any_text_and_any_number_and_repeats_itself():
    label = "_$x^$ </text>\x1b"
    odd = [0, None, 1e308, float("inf")]
    marks = [
        Line(range(4), odd, label),
        Points(range(4), [1, 2, None, 3], "points", spread=[None, 1, 1, 0]),
        Band(range(4), odd, odd),
        Regions([0, 0, 1, 1], [0, 1, 0, 1], ["a", "b", None, "a"]),
        Level(1),
        Span(0, 1),
    ]
    panels = [Panel(marks, label, log_y=True, text=label), Panel([marks[0]], log_y=True)]
    files = plot(Figure(label, panels))
    texts = [node.text for node in ElementTree.fromstring(files["svg"]).iter()]
    assert texts.count(printable(label)) == 4
    assert files["pdf"].startswith(b"%PDF")
    assert plot(Figure(label, panels)) == files
