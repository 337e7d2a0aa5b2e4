from tests.player import text_of
from vmlbench.methods.trace import Trace
from vmlbench.store.journal import Journal
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml import COMPONENTS

SUITES = {
    suite.name: suite
    for suite in COMPONENTS
    if isinstance(suite, Suite) and suite.name != "quickstart"
}


def alone(task, method):
    return Suite("alone", "One run.", [Arm(task, method, seeds=1)])


def trace_of(run):
    return Trace.read(run.details())


def entries_of(run):
    return {entry.place: entry for entry in Journal(run.folder)}


def last_turn(body):
    return text_of(body["messages"][-1])


def updates(server):
    return [body for body in server.requests if "Descriptions:" in last_turn(body)]


def cells(table):
    return [[cell.text for cell in row] for section in table.sections for row in section.rows]
