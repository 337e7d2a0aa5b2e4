import vmlbench
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.reporting.terminal import open_console, print_tables


def command() -> None:
    rows = [
        [Cell(text) for text in (suite.name, suite.summary, suite.reproduces, suite.needs)]
        for suite in vmlbench.list_suites()
    ]
    columns = ["Suite", "Content", "Reproduces", "Needs"]
    print_tables([Table("Suites", columns, [Section(rows)])], open_console())
