"""Whole runs against the responses in tests/cases/responses.jsonl, which are model-labelled."""

import json
from pathlib import Path

import pytest

import vmlbench
from tests.server import Fault
from vmlbench.chat import Usage
from vmlbench.store.journal import Journal

LINES = (Path(__file__).parents[1] / "cases" / "responses.jsonl").read_text(encoding="utf-8")
CASES = [json.loads(line) for line in LINES.splitlines()]
NORMAL = {"text": "Explanations: By the rule.\nOutput: 4.25", "usage": (100, 20)}
APPLIES = {
    "always": lambda body: True,
    "sent if max_tokens is at most 1024; otherwise a normal reply": (
        lambda body: body["max_tokens"] <= 1024
    ),
    "sent if the request has a seed; otherwise a normal reply": lambda body: "seed" in body,
}
# For each row, the output tokens billed for its body: None if it doesn't say.
OUTPUT = [920, 520, 1024, None, None, 20, 20, 20, 0, 0, 1024, 1024, 1024, 1024]
ROWS = list(zip(CASES, OUTPUT, strict=True))
PRICE = {"input": 1, "output": 10}


def rows(wanted=lambda case, output: True):
    chosen = [pytest.param(*row, id=f"{n}-{row[0]['kind']}") for n, row in enumerate(ROWS, 1)]
    return pytest.mark.parametrize(("case", "output"), [p for p in chosen if wanted(*p.values)])


class Service:
    """It answers as the case says. Where it doesn't tell its usage, it bills the whole cap."""

    def __init__(self, case, output):
        self.case, self.output, self.billed = case, output, Usage()

    def __call__(self, body):
        if not APPLIES[self.case["when"]](body):
            self.billed += Usage(*NORMAL["usage"])
            return NORMAL
        if self.case["status"] == 200:
            self.billed += Usage(100, self.output or body["max_tokens"])
        return Fault(self.case["status"], self.case["body"])

    @property
    def bill(self):
        return (self.billed.input * PRICE["input"] + self.billed.output * PRICE["output"]) / 1e6


@pytest.fixture
def service(server, case, output):
    server.respond = Service(case, output)
    return server.respond


@pytest.fixture
def icl(run, spec, tmp_path):
    """Run a method whose every call asks for an output."""
    path = tmp_path / "models.toml"
    path.write_text(f'["{spec}"]\nprice = {{input = 1, output = 10}}', encoding="utf-8")

    def start(test_size=4, seeds=1, **options):
        settings = {"train_size": 2, "test_size": test_size}
        chosen = {"task": "linear", "method": "icl", "seeds": seeds, "settings": settings}
        return run("vml-vs-icl", models_file=path, **chosen, **options)

    return start


@rows()
def test_every_reply_is_scored_and_billed(icl, service, case, output, capsys):
    summary = icl()
    assert summary.complete
    assert {entry.value for run in summary.runs for entry in Journal(run.folder)} == {4.25}
    roles = [spent for run in summary.runs for spent in run.result.spending.values()]
    assert not any(spent.failures for spent in roles)
    if output is None:
        assert {spent.cost for spent in roles} == {None}
    else:
        assert sum(spent.usage.output for spent in roles) == service.billed.output
        assert sum(spent.cost for spent in roles) == pytest.approx(service.bill)
    noted = "doesn't take it: seed" in capsys.readouterr().err
    assert noted == (case["kind"] == "seed-refused")


@rows(lambda case, output: case["when"] == "always" and output != 20)
def test_max_cost_holds_over_several_commands(icl, service):
    for _ in range(3):
        summary = icl(test_size=20, seeds=5, max_cost=0.3)
        assert "--max-cost" in summary.reason
        assert 0.1 < service.bill <= 0.3


@rows(lambda case, output: output is None)
def test_unknown_usage_is_never_shown_as_zero(icl, service, results, tmp_path, capsys):
    (stored, *_) = icl().runs
    assert "tokens and cost unknown" in capsys.readouterr().err
    assert "4 calls, tokens unknown" in vmlbench.show(stored.id, results)
    vmlbench.compare(results, tmp_path / "out")
    (table,) = (tmp_path / "out").rglob("spending.csv")
    assert "unknown,unknown,unknown" in table.read_text(encoding="utf-8")
    assert [check.faults for check in vmlbench.verify(results)] == [[]]
