"""The stand-in's own bill never passes the cap, and the cost that we report covers it."""

import os
import random
import signal
from contextlib import suppress

import pytest

import vmlbench
from tests.player import play
from tests.runner.support import arguments, posix, wait_until
from tests.server import Fault
from vmlbench.store.runs import load_runs

RATES = (10, 100)
PRICE = "price = {input = 10, output = 100}\n"
ICL = {"task": "linear", "method": "icl", "seeds": 2}


def cap_of(body):
    return body.get("max_completion_tokens") or body["max_tokens"]


def dearest(body, **more):
    """A reply that is billed every token that its request allows."""
    return {"text": play(body), "usage": (100, cap_of(body)), **more}


def reported(results):
    return sum(spent.cost for run in load_runs(results) for spent in run.result.spending.values())


LOSSES = {
    "unknown finish": {"finish": "weird"},
    "aborted": {"finish": "abort"},
    "504": {"then": "504"},
    "502": {"then": Fault(502)},
    "500": {"then": "500"},
    "503 of a proxy": {"then": Fault(503, "upstream connect error or disconnect/reset")},
    "dropped": {"then": "drop"},
    "cut": {"then": "cut"},
    "broken": {"then": "broken"},
}


@pytest.mark.parametrize("loss", LOSSES)
def test_lost_replies_count_over_starts_and_are_reported(run, server, models_file, results, loss):
    server.respond = lambda body: dearest(body, **LOSSES[loss])
    for _ in range(3):
        run("vml-vs-icl", max_cost=0.5, models_file=models_file(f"{PRICE}retries = 2"), **ICL)
    assert 0 < server.bill(*RATES) <= reported(results) + 1e-9 <= 0.5


@pytest.mark.parametrize(
    ("settings", "reply"),
    [
        ("", lambda body: dearest(body, fields={"usage": None})),
        ("options = {max_tokens = 16000}", dearest),
        ("options = {n = 8}", lambda body: dearest(body, usage=(100, 8 * cap_of(body)))),
        ("", lambda body: dearest(body, usage=(100, 3 * cap_of(body)))),
        ("", lambda body: dearest(body, usage=(40_000, 10))),
    ],
    ids=["no usage", "a higher cap", "copies", "thinking beyond the cap", "a hidden prompt"],
)
def test_dear_replies_keep_within_the_cap(run, server, models_file, settings, reply):
    server.respond, server.latency = reply, 0.005
    for _ in range(3):
        summary = run("vml-vs-icl", max_cost=3, models_file=models_file(PRICE + settings), **ICL)
    assert 0 < server.bill(*RATES) <= 3
    assert "--max-cost 3" in summary.reason


def test_a_dearer_default_tier_keeps_within_the_cap(run, server, monkeypatch, results):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    server.respond = lambda body: dearest(body, fields={"service_tier": "priority"})
    server.latency = 0.005
    summary = run("vml-vs-icl", model="openai:gpt-6-sol", max_cost=0.5, **ICL)
    assert "--max-cost" in summary.reason
    assert 0.4 < reported(results) <= 0.5


def test_a_changed_version_costs_one_call_a_run_at_each_start(run, server):
    server.respond = lambda body: {"text": play(body), "model": f"v{server.answered >= 30}"}
    options = {**ICL, "seeds": 1, "concurrency": 4}
    run("vml-vs-icl", **options)
    first = server.answered
    assert first <= 34
    for _ in range(5):
        summary = run("vml-vs-icl", max_calls=first + 3, **options)
    assert server.answered == first + 3
    (spent,) = summary.runs[0].result.spending.values()
    assert (spent.calls, spent.lost.calls) == (30, server.answered - 30)


def test_a_cut_off_reply_is_reported_though_its_second_call_fails(
    run, server, models_file, results
):
    def respond(body):
        if server.answered:
            return Fault(400)
        return dearest(body, text="", finish="length", reasoning="Hm")

    server.respond = respond
    run("vml-vs-icl", concurrency=1, models_file=models_file(PRICE), **ICL)
    assert reported(results) == pytest.approx(server.bill(*RATES))
    assert server.answered == 1


def test_turned_away_calls_cost_nothing(run, server, models_file, results):
    server.faults = ["429", "503", "529"]
    summary = run("vml-vs-icl", max_cost=100, models_file=models_file(PRICE), **ICL)
    assert summary.complete
    assert reported(results) == pytest.approx(server.bill(*RATES))


def test_a_loss_is_told_stored_and_verified(cli, server, spec, models_file):
    server.respond = lambda body: {"text": play(body), "then": server.answered == 3 and "504"}
    line = ("--task", "linear", "--method", "icl", "--seeds", 1, "--models", models_file(PRICE))
    shown = cli("run", "vml-vs-icl", "--model", spec, *line)
    assert "1 attempt left no reply" in shown.err
    assert "lost attempts" in cli("show", "linear").out
    assert cli("verify").code == 0


@pytest.mark.parametrize("settings", ["", "max_tokens = 1_000_000"])
def test_a_huge_reply_is_not_sent_back(run, server, models_file, settings):
    huge = {"message": {"content": "la " * 50_000}, "finish_reason": "stop"}

    def respond(body):
        is_first = body["messages"] == server.requests[0]["messages"]
        return {"fields": {"choices": [huge]}} if is_first else play(body)

    server.respond = respond
    assert run("vml-vs-icl", models_file=models_file(settings), **ICL).complete
    assert max(len(body["messages"]) for body in server.requests) > 1
    assert max(len(str(body)) for body in server.requests) < 25_000


def test_a_deleted_ledger_is_made_again_from_the_journals(run, server, results):
    run("vml-vs-icl", max_calls=30, **ICL)
    (results / ".local" / "ledger.jsonl").unlink()
    run("vml-vs-icl", max_calls=40, **ICL)
    assert server.answered == 40


@posix
@pytest.mark.parametrize("seed", range(2))
def test_any_faults_kills_and_restarts(forks, run, server, spec, models_file, results, seed):
    generator = random.Random(seed)
    cap, kill_at, pid = generator.uniform(4, 7), 0, 0

    def respond(body):
        if server.answered == kill_at:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        if generator.random() < 0.1:
            return generator.choice([Fault(429, headers={"retry-after-ms": "1"}), Fault(400)])
        loss = generator.choice(list(LOSSES.values())) if generator.random() < 0.2 else {}
        output = generator.choice([cap_of(body), generator.randint(1, cap_of(body))])
        return {"text": play(body), "usage": (100, output), **loss}

    server.respond, server.latency = respond, lambda body: generator.uniform(0, 0.003)
    models = models_file(PRICE)
    line = arguments(spec, "--results", results, "--models", models, "--max-cost", cap)
    for _ in range(4):
        kill_at = server.answered + generator.randint(1, 15)
        pid = forks.start([*line, "--seeds", "2"])
        assert forks.wait() in (1, -signal.SIGKILL)
        wait_until(lambda: not server.connections)
        assert server.bill(*RATES) <= cap
    kill_at, options = None, {"task": "linear", "method": "vml", "seeds": 2}
    while "--max-cost" not in run("llms", max_cost=cap, models_file=models, **options).reason:
        assert server.bill(*RATES) <= cap
    assert cap / 4 < server.bill(*RATES) <= reported(results) + 1e-9 <= cap


@posix
def test_two_processes_share_one_cap(forks, run, server, spec, models_file, results):
    server.respond, server.latency = dearest, 0.02
    models = models_file(PRICE)
    forks.start(arguments(spec, "--results", results, "--models", models, "--max-cost", 8))
    wait_until(lambda: server.requests)
    run("llms", task="linear", method="vml", max_cost=8, models_file=models)
    assert forks.wait() == 1
    assert 7 < server.bill(*RATES) <= 8
    assert reported(results) == pytest.approx(server.bill(*RATES))


def test_questions_take_a_cap_and_ask_before_a_large_spend(run, server, models_file, results):
    (stored,) = run("llms", task="linear", method="vml", seeds=1, settings={"steps": 1}).runs
    before, questions = server.answered, ["Why?", "And?", "So?"]
    dear = {"results": results, "models_file": models_file("price = {input = 0, output = 2e4}")}
    with pytest.raises(vmlbench.UsageError, match="would cost about"):
        vmlbench.ask(stored.id, *questions, **dear)
    server.respond = lambda body: {"text": "Because.", "usage": (100, cap_of(body))}
    for _ in range(2):
        with pytest.raises(vmlbench.VmlbenchError, match="--max-cost 45"):
            vmlbench.ask(stored.id, *questions, max_cost=45, **dear)
    assert server.answered == before + 2
