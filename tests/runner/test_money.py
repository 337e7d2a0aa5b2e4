import os
import subprocess
from contextlib import suppress

import pytest

from tests.player import play
from tests.runner.support import LINEAR, SHORT, arguments, command, statuses
from vmlbench.errors import UsageError

CENT_A_CALL = "price = {input = 0, output = 100}"


@pytest.fixture
def billing(server):
    """Each reply has 100 tokens, so with `CENT_A_CALL` it costs a cent."""
    server.respond = lambda body: {"text": play(body), "usage": (1000, 100)}


def started(summary):
    return sum(run.folder.exists() for run in summary.runs)


def test_a_dry_run_counts_exactly_what_is_left_and_touches_nothing(run, server, results):
    def left(**options):
        (row,) = run("llms", dry_run=True, seeds=2, **SHORT, **options).estimates
        return row.runs, row.done, row.calls

    assert left() == (2, 0, 290)
    assert (server.requests, results.exists()) == ([], False)
    run("llms", seeds=2, max_calls=200, **SHORT)
    assert left() == (1, 1, 90)
    with_curves = left(curves=True)[2]
    assert run("llms", seeds=2, curves=True, **SHORT).calls == with_curves
    assert left() == (0, 2, 0)


def test_a_dry_run_prices_each_model_with_no_key(cli, spec, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    shown = cli(*arguments(spec, "--optimizer", "openai:gpt-6-sol", "--dry-run"))
    rows = {line.split()[0]: line.split()[1:] for line in shown.out.splitlines() if line}
    assert (shown.code, rows[spec][3], rows[spec][-1]) == (0, "1,200", "unknown")
    assert (rows["openai:gpt-6-sol"][3], rows["openai:gpt-6-sol"][-1][0]) == ("100", "$")
    assert (rows["Total"][0], rows["Total"][-1]) == ("5", "unknown")


@pytest.mark.usefixtures("billing")
def test_max_cost_buys_whole_runs_and_holds_across_commands(run, server, models_file):
    server.latency = 0.002
    options = {"seeds": 6, "models_file": models_file(CENT_A_CALL), **SHORT}
    summary = run("llms", max_cost=4, **options)
    assert server.answered <= 400
    assert (statuses(summary).count("complete"), started(summary)) == (2, 3)
    assert "--max-cost 4" in summary.reason
    run("llms", max_cost=4, **options)
    assert server.answered <= 400
    assert run("llms", max_cost=20, **options).complete
    assert server.answered == 6 * 145


def test_runs_that_grow_dearer_midway_yield_to_the_oldest(run, server, models_file):
    def respond(body):
        return {"text": play(body), "usage": (1000, 10 if server.answered < 40 else 100)}

    server.respond, server.latency = respond, 0.03
    summary = run("llms", seeds=4, max_cost=4, models_file=models_file(CENT_A_CALL), **SHORT)
    assert started(summary) == 4
    assert "complete" in statuses(summary)


def test_max_calls_needs_no_price_and_counts_replies_asked_again(run, server):
    server.respond = lambda body: play(body) if len(body["messages"]) > 1 else "Hm."
    summary = run("llms", seeds=4, max_calls=700, **SHORT)
    assert len(server.requests) == summary.calls == 700
    assert statuses(summary).count("complete") == 2


def test_free_runs_go_on_when_the_money_is_gone(run, server, spec, tmp_path):
    own = f"openai:own@{server.url}"
    prices = f'["{spec}"]\n{CENT_A_CALL}\n["{own}"]\nprice = {{input = 0, output = 0}}'
    (tmp_path / "prices.toml").write_text(prices, encoding="utf-8")
    options = {"model": [spec, own], "models_file": tmp_path / "prices.toml", "seeds": 2}
    summary = run("llms", max_cost=0, **options, **SHORT)
    assert {each.model for each in summary.runs if each.complete} == {own}
    assert len(server.requests) == 290


def test_max_cost_is_refused_without_a_price(run, server):
    with pytest.raises(UsageError, match="--max-calls"):
        run("llms", max_cost=5, **LINEAR)
    assert server.requests == []


def test_a_dear_matrix_stops_with_no_terminal(cli, server, spec, models_file, tmp_path):
    shown = cli(*arguments(spec, "--models", models_file("price = {input = 900, output = 900}")))
    assert (shown.code, server.requests, (tmp_path / "results").exists()) == (2, [], False)
    assert "--max-cost" in shown.err


@pytest.mark.skipif(os.name != "posix", reason="It needs a pseudo-terminal.")
@pytest.mark.parametrize(("answer", "calls"), [(b"\n", 0), (b"y\n", 260)])
def test_a_dear_matrix_asks_on_a_terminal(server, spec, models_file, results, answer, calls):
    dear = models_file("price = {input = 900, output = 900}")
    ours, theirs = os.openpty()
    line = command(spec, "--models", dear, "--seeds", 1, "--results", results)
    with subprocess.Popen(line, stdin=theirs, stderr=theirs), os.fdopen(ours, "r+b", 0) as terminal:
        os.close(theirs)
        shown = b""
        while b"Spend about $" not in shown:
            shown += terminal.read(1000)
        assert server.requests == []
        terminal.write(answer)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            terminal.read()
    assert len(server.requests) == calls


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--max-cost", "nan"),
        ("--max-cost", -1),
        ("--max-calls", -1),
        ("--concurrency", 0),
        ("--results", __file__),
    ],
)
def test_a_bad_limit_or_folder_is_one_line(cli, spec, option, value):
    shown = cli(*arguments(spec, f"{option}={value}"))
    assert (shown.code, shown.err.count("\n")) == (2, 1)
    assert option in shown.err
