"""Every command finds the same runs in a results folder, and says the same of them."""

import gzip
import re
import shlex
import shutil
from itertools import count
from pathlib import Path

import pytest

import vmlbench
from tests.player import play
from tests.reporting.made_up import texts, titled
from vmlbench.store.runs import load_runs

TINY = {"task": "linear", "method": "vml", "settings": {"steps": 2, "test_size": 4}}
CALLS = 26  # Of such a run.


def table_3(tables):
    return texts(titled(tables, "Table 3"))[0]


def report(results, **options):
    out = results.with_name("reports")
    return vmlbench.report(results, out, suite="llms", tables_only=True, **options)


@pytest.mark.parametrize("place", ["laptop", "machines/laptop"])
def test_merged_runs_are_not_paid_for_again(run, server, results, place):
    run("llms", seeds=2, max_calls=CALLS + 10, results=results / place, **TINY)
    next(each for each in load_runs(results) if each.complete).folder.rename(results / "renamed")
    assert run("llms", seeds=2, **TINY).complete
    assert server.answered == 2 * CALLS


def test_the_fullest_unfinished_copy_is_resumed(run, results):
    for place, calls in ((results / "a", 3), (results / "b", 12), (results / "c", 5)):
        run("llms", seeds=1, max_calls=calls, results=place, **TINY)
    assert run("llms", seeds=1, **TINY).calls == CALLS - 12


@pytest.mark.parametrize("places", [(".", "laptop"), ("laptop", ".")])
def test_run_and_report_take_the_same_of_two_copies(run, server, results, tmp_path, places):
    noise, scores = count(), set()
    server.respond = lambda body: play({**body, "seed": next(noise)})
    for number, place in enumerate(places):
        (made,) = run("llms", seeds=1, results=tmp_path / f"machine{number}", **TINY).runs
        shutil.copytree(made.folder, results / place / made.id)
        scores.add(made.result.metrics["test_mse"])
    summary = run("llms", seeds=1, **TINY)
    score = summary.runs[0].result.metrics["test_mse"]
    assert (len(scores), summary.calls) == (2, 0)
    assert table_3(summary.tables) == table_3(report(results, seeds=1))
    assert [row["value"] for row in vmlbench.export(results) if row["metric"] == "test_mse"] == [
        score
    ]
    assert f"test_mse: {score:.6g}" in vmlbench.show("linear", results)


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-20]),
    "no JSON": lambda path: path.write_bytes(gzip.compress(b"garbage\n")),
    "another shape": lambda path: path.write_bytes(gzip.compress(b'{"steps": 3}')),
    "gone with its checksums": lambda path: [
        each.unlink() for each in (path, path.with_name("checksums.json.gz"))
    ],
}


@pytest.mark.parametrize(
    ("name", "how", "is_rebuilt"),
    [
        ("result.json", "empty", True),
        ("details.json.gz", "cut", True),
        ("details.json.gz", "no JSON", True),
        ("details.json.gz", "another shape", True),
        ("details.json.gz", "gone with its checksums", True),
        ("manifest.json", "cut", True),
        ("journal.jsonl.gz", "empty", False),
        ("journal.jsonl.gz", "no JSON", False),
        ("journal.jsonl.gz", "cut", False),
    ],
)
def test_a_damaged_file_is_named_and_stops_nothing(run, cli, results, name, how, is_rebuilt):
    harmed, sound = run("llms", seeds=2, **TINY).runs
    DAMAGE[how](path := harmed.folder / name)
    for command in (["report", "--tables-only"], ["export"], ["compare"]):
        done = cli(*command)
        assert (done.code, f"{harmed.id}/{name}" in done.err) == (0, True)
    statuses = {row["run"]: row["status"] for row in vmlbench.export(results)}
    assert statuses == {harmed.id: "damaged", sound.id: "complete"}
    assert name in vmlbench.show(harmed.id, results)
    assert [check.status for check in vmlbench.verify(results)] == ["failed", "verified"]
    again = run("llms", seeds=2, **TINY)
    assert (again.calls, again.complete) == (0, is_rebuilt)
    if is_rebuilt:
        assert again.runs[0].result.metrics == harmed.result.metrics
        assert {check.status for check in vmlbench.verify(results)} == {"verified"}
    else:
        assert str(path) in again.reason


def test_a_damaged_copy_of_an_own_table_stops_nothing(run, cli, results, prices):
    options = {"target": "Price", "method": "constant", "seeds": 1}
    run("llms", seeds=1, **TINY)
    run(prices, **options)
    for path in results.glob("own/*/*"):
        path.write_bytes(b"")
    done = cli("report", "--tables-only")
    assert (done.code, done.err.count("Can't read")) == (0, 2)
    run(prices, **options)
    assert cli("report", "--tables-only").code == 0
    assert "in prices.csv (price-" in "".join(map(Path.read_text, Path().glob("reports/*/*/*.md")))


def test_report_prints_a_summary_and_draws_the_site_around_changed_details(run, cli):
    harmed, *_ = run("llms", seeds=3, **TINY).runs
    DAMAGE["another shape"](harmed.folder / "details.json.gz")
    done = cli("report")
    assert (done.code, "Table 3" in done.out) == (0, False)
    assert re.search(r"^\W*llms\W+1\W+2\W*$", done.out, re.MULTILINE)
    assert "1 run is in no table" in done.out


def test_a_later_name_and_price_apply_to_finished_runs(run, cli, results, models_file):
    (made,) = run("llms", seeds=1, **TINY).runs
    tokens = sum(spent.usage.input for spent in made.result.spending.values())
    file = models_file('display_name = "Later"\nprice = { input = 1000, output = 0 }')
    cost = f"${tokens / 1000:.2f}"
    named = ["--suite", "llms", "--models", file, "--model", "Later"]
    assert "Later" in cli("report", "--tables-only", *named).out
    assert cost in cli("compare", "--models", file).out
    assert cost not in cli("compare").out
    summary = run("llms", seeds=1, models_file=file, **TINY)
    assert (summary.calls, table_3(summary.tables)[0].split()[0]) == (0, "Later")
    assert table_3(report(results, seeds=1)) == table_3(summary.tables)
    assert cost in cli("compare").out
    assert vmlbench.verify(results)[0].status == "verified"


def test_a_services_own_cost_stands_until_the_price_is_changed(run, server, results, models_file):
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "cost": 1.0}
    fields = {"usage": usage, "provider": "Groq"}
    server.respond = lambda body: {"text": play(body), "fields": fields}
    stated = 'service = "openrouter"\nprice = {{ input = {}, output = 0 }}'.format
    run("llms", seeds=1, models_file=models_file(stated(1)), **TINY)

    def cost(**options):
        return texts(titled(vmlbench.compare(results, **options), "Spending"))[0][-2]

    assert (cost(), cost(models_file=models_file(stated(2000)))) == ("$26.00", "$52.00")


def test_the_printed_command_fills_the_gap(run, cli, spec, server, tmp_path, models_file):
    file = models_file(f'spec = "{spec}"\nmax_tokens = 900', "mine")
    options = {"model": "mine", "models_file": file, "results": tmp_path / "my results"}
    summary = run("llms", seeds=2, max_calls=CALLS, **options, **TINY)
    later = report(tmp_path / "my results", seeds=2)
    (command,) = (line for line in titled(later, "Table 3").commands if "--method vml" in line)
    assert command.endswith("--models models.toml --results 'my results'")
    assert command in titled(summary.tables, "Table 3").commands
    words = shlex.split(command)[1:]
    assert cli(*words[:2], "--task", "linear", *words[words.index("--method") :]).code == 0
    assert (server.answered, len(load_runs(tmp_path / "my results"))) == (2 * CALLS, 2)


def test_time_is_that_of_the_calls_and_not_of_their_queue(run, server, results):
    server.latency = 0.01
    summary = run("llms", seeds=4, concurrency=1, **TINY)
    seconds = float(texts(titled(vmlbench.compare(results), "Spending"))[0][-1].split()[0])
    assert CALLS * 0.01 <= seconds < 0.6 * min(each.result.seconds for each in summary.runs)
