"""Whatever stops a matrix, resuming it gives an uninterrupted one's scores at no extra cost."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from msgspec.structs import replace

import vmlbench
from tests.runner.support import LINEAR, SHORT, arguments, command, posix, scores, wait_until
from tests.server import FAULTS, LlmServer, flaky
from vmlbench.store.journal import Journal
from vmlbench.store.runs import load_runs

SEEDS, CALLS, AT_ONCE = 3, 3 * 260, 4
OPTIONS = ("--seeds", SEEDS, "--concurrency", AT_ONCE)


@pytest.fixture(scope="module")
def one_server():
    with LlmServer() as server:
        yield server


@pytest.fixture
def server(one_server):
    one_server.requests.clear()
    one_server.faults, one_server.latency, one_server.answered = None, 0, 0
    return one_server


@pytest.fixture(scope="module")
def uninterrupted(one_server, tmp_path_factory):
    spec, results = f"openai:player@{one_server.url}", tmp_path_factory.mktemp("whole")
    return vmlbench.run("llms", model=spec, results=results, seeds=SEEDS, **LINEAR)


def kept(summary):
    roles = (spent for each in summary.runs for spent in each.result.spending.values())
    return [replace(spent, seconds=None, lost=None) for spent in roles]


@pytest.fixture
def resumes_exactly(run, uninterrupted, server):
    server.requests.clear()

    def check():
        resumed = run("llms", seeds=SEEDS, **LINEAR)
        assert scores(resumed) == scores(uninterrupted)
        assert kept(resumed) == kept(uninterrupted)

    return check


def journalled(results):
    return sum(bool(e.reply) for folder in results.glob("linear-*") for e in Journal(folder))


@posix
def test_kill_9_at_50_random_moments(resumes_exactly, forks, server, spec, results):
    generator = random.Random(0)
    lost = 0
    for life in range(50):
        pid = forks.start(arguments(spec, "--results", results, *OPTIONS))
        if life % 5:  # Among the calls. The others are killed as they start, or as they finish.
            goal = min(CALLS, generator.randint(life - 1, life + 1) * CALLS // 49) + lost
            wait_until(lambda goal=goal: len(server.requests) >= goal)
        time.sleep(generator.uniform(0, 0.003 if life % 5 else 0.1))
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        assert forks.wait() in (0, -signal.SIGKILL)
        wait_until(lambda: not server.connections)
        in_flight = len(server.requests) - journalled(results) - lost
        assert 0 <= in_flight <= AT_ONCE
        lost += in_flight
    resumes_exactly()
    assert len(server.requests) == CALLS + lost > CALLS


@posix
def test_ctrl_c_is_acknowledged_saved_and_marked(resumes_exactly, server, spec, results):
    server.faults = lambda body: "stall" if len(server.requests) > 100 else None
    # A shell's background job ignores Ctrl-C, and would pass that on to the command.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        command(spec, "--results", results, *OPTIONS), stderr=subprocess.PIPE
    ) as cli:
        wait_until(lambda: len(server.requests) == 100 + AT_ONCE)
        cli.send_signal(signal.SIGINT)
        said = cli.stderr.read().decode()
    assert cli.returncode == 130
    assert said.startswith("Stopping.")
    assert "Traceback" not in said
    assert {run.result.reason for run in load_runs(results)} == {"It was interrupted."}
    server.faults = None
    resumes_exactly()
    assert len(server.requests) == CALLS + AT_ONCE


@posix
@pytest.mark.parametrize("file_size", [100, 20_000])
def test_a_full_disk_stops_all_spending(resumes_exactly, forks, server, spec, results, file_size):
    forks.start(arguments(spec, "--results", results, *OPTIONS), file_size)
    assert forks.wait() == 2
    lost = len(server.requests) - journalled(results)
    assert lost <= AT_ONCE
    assert bool(server.requests) == (file_size > 100)
    resumes_exactly()
    assert len(server.requests) == CALLS + lost


def test_a_torn_last_line_costs_one_call(resumes_exactly, run, server, results):
    run("llms", seeds=SEEDS, max_calls=100, **LINEAR)
    (journal,) = results.glob("*/journal.jsonl")
    journal.write_bytes(journal.read_bytes()[:-20])
    resumes_exactly()
    assert len(server.requests) == CALLS + 1


def test_one_request_in_five_failing(uninterrupted, run, server, models_file):
    others = flaky(0.19, sorted(FAULTS.keys() - {"stall", "trickle"}))
    stalls = flaky(0.01, ["stall", "trickle"], seed=1)
    server.faults = lambda body: stalls(body) or others(body)
    summary = run("llms", seeds=SEEDS, models_file=models_file("timeout = 0.5"), **LINEAR)
    assert scores(summary) == scores(uninterrupted)
    assert len(server.requests) > 1.15 * CALLS


def test_two_processes_share_the_runs_and_pay_once(resumes_exactly, run, server, spec, results):
    server.latency = 0.01
    with subprocess.Popen(command(spec, "--results", results, "--seeds", 2)) as other:
        wait_until(lambda: server.requests)
        summary = run("llms", seeds=SEEDS, **LINEAR)
    assert (other.returncode, summary.complete, summary.calls) == (0, True, 260)
    resumes_exactly()
    assert len(server.requests) == CALLS


@posix
def test_many_runs_keep_within_a_low_limit_on_open_files(server, spec, results):
    server.latency = 0.01
    more = ("--results", results, "--seeds", 60, "--task", "blobs", "--method", "icl")
    limited = ["sh", "-c", 'ulimit -n 64 && exec "$@"', "sh", sys.executable, "-m", "vmlbench"]
    subprocess.run([*limited, "run", "vml-vs-icl", "--model", spec, *map(str, more)], check=True)
    assert sum(run.complete for run in load_runs(results)) == 60


def test_chinese_survives_a_legacy_code_page(server, spec, results):
    legacy = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    server.respond, play = (lambda body: f"<think>想</think>{play(body)}"), server.respond
    try:
        subprocess.run(command(spec, "--results", results, "--seeds", 1), env=legacy, check=True)
    finally:
        server.respond = play
    assert all("想" in entry.reply.text for entry in Journal(load_runs(results)[0].folder))


def test_a_damaged_run_stops_no_other(run, server, results):
    run("llms", seeds=2, max_calls=50, **SHORT)
    (journal,) = results.glob("*/journal.jsonl")
    journal.write_bytes(b"garbage\n" + journal.read_bytes())
    summary = run("llms", seeds=2, **SHORT)
    assert [each.complete for each in summary.runs] == [False, True]
    assert str(journal) in summary.reason
    assert journal.read_bytes().startswith(b"garbage\n")
