import json
import math

import pytest

from tests.player import text_of
from tests.vml.support import alone, cells, entries_of, last_turn, trace_of
from vmlbench.formulas import sandbox
from vmlbench.formulas.sandbox import run_python
from vmlbench.methods.probe import Probe
from vmlbench_suites.vml.tasks.regression import SINE

TINY = {"steps": 1, "test_size": 3}


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("import math\nprint(math.sqrt(2.25))\n1 + 2", "1.5\n3"),
        ("print('a')\n1 / 0", "a\nZeroDivisionError"),
        ("1 +", "SyntaxError"),
        ("import numpy", "ModuleNotFoundError"),
        ("import socket", "ModuleNotFoundError"),
        ("while True: pass", "TimeoutError"),
        ("[0] * 10**10", "MemoryError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("10**5000", "ValueError"),
        ("x = [1]\nfor _ in range(60): x = [x, x]\nx", "[[[[...], [...]]"),
        ("import time\ntime.sleep(1000)\n'woke'", "'woke'"),
    ],
)
def test_the_sandbox_returns_output_or_an_error(monkeypatch, code, result):
    monkeypatch.setattr(sandbox, "SECONDS", 1)
    assert run_python(code).startswith(result)


def test_the_sandbox_sees_no_files_or_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("VMLBENCH_TEST_VALUE", "hidden")
    (path := tmp_path / "note.txt").write_text("hidden", encoding="utf-8")
    for code in (
        f"print(open({str(path)!r}).read())",
        f"open({str(path)!r}, 'w').write('changed')",
        "import os\nprint(os.getenv('VMLBENCH_TEST_VALUE'))",
    ):
        result = run_python(code)
        assert "Error" in result
        assert "hidden" not in result
    assert path.read_text(encoding="utf-8") == "hidden"


def test_long_output_is_cut_and_its_error_survives():
    result = run_python("print('a' * 100_000)\n1 / 0")
    assert len(result) < 2100
    assert "…\nZeroDivisionError" in result


def sending(code, body):
    call = {"name": "python", "arguments": json.dumps({"code": code})}
    return {"tool_calls": [call]} if body.get("tools") else f"```python\n{code}\n```\nOutput: 99"


def calculate(body):
    """Have the sine computed, and answer with what comes back."""
    if len(body["messages"]) == 1:
        x = last_turn(body).rpartition("Input: ")[2]
        return sending(f"import math\nprint(math.sin({x}) + 2)", body)
    return f"```python\nprint(0)\n```\nOutput: {last_turn(body).splitlines()[1]}"


@pytest.mark.parametrize(
    ("backend", "protocol"), [("openai", "native"), ("anthropic", "native"), ("openai", "fenced")]
)
def test_the_tools_result_is_the_answer(run, server, backend, protocol):
    server.respond = calculate
    url = server.url.removesuffix("/v1") if backend == "anthropic" else server.url
    method = Probe(interpreter=True, tool_protocol=protocol, test_size=3)
    summary = run(alone(SINE, method), model=f"{backend}:player@{url}")
    trace = trace_of(summary.runs[0])
    assert trace.tests[0].predictions == [math.sin(point.x[0]) + 2 for point in trace.test]
    assert summary.calls == 6
    assert "99" not in text_of(server.requests[-1]["messages"][1])
    assert {"tools" in body for body in server.requests} == {protocol == "native"}
    assert entries_of(summary.runs[0])["test/0/0/code0/0"].value == str(
        trace.tests[0].predictions[0]
    )


@pytest.mark.parametrize("protocol", ["native", "fenced"])
def test_an_error_goes_back_to_the_model_which_tries_again(run, server, protocol):
    def respond(body):
        if "Result of the code:\n5" in last_turn(body):
            return "Output: 5"
        reply = sending("print(5)" if "No module" in last_turn(body) else "import numpy", body)
        return reply if protocol == "native" else reply.removesuffix("Output: 99")

    server.respond = respond
    summary = run(alone(SINE, Probe(interpreter=True, tool_protocol=protocol, test_size=1)))
    assert (summary.calls, trace_of(summary.runs[0]).tests[0].predictions) == (3, [5])


def test_a_malformed_call_and_endless_calls_end_unanswered(run, server):
    server.respond = lambda body: {"tool_calls": [{"name": "python", "arguments": "{oops"}]}
    summary = run(alone(SINE, Probe(interpreter=True, test_size=1)))
    assert (summary.calls, summary.runs[0].result.metrics["unanswered"]) == (3 + 3, 1)
    turns = server.requests[-1]["messages"]
    assert [turn["role"] for turn in turns] == ["user"] + ["assistant", "tool"] * 5
    assert "Nothing was run" in text_of(turns[2])
    assert "No more code" in text_of(turns[6])


def test_a_model_with_no_tools_gets_fenced_blocks_and_the_table_says_so(run, server, tmp_path):
    models = tmp_path / "models.toml"
    models.write_text(
        f'[plain]\nspec = "openai:player@{server.url}"\ncapabilities = ["text"]', encoding="utf-8"
    )
    summary = run("tools", model="plain", models_file=models, seeds=1, settings=TINY)
    assert not any("tools" in body for body in server.requests)
    protocols = [each.manifest.settings.get("tool_protocol") for each in summary.runs]
    assert protocols[:2] == [None, "fenced"]
    table = summary.tables[0]
    assert "tool_protocol=fenced" in cells(table)[1][0]
    assert "fenced code blocks" in " ".join(table.notes)
    assert "–" not in cells(table)[1]
