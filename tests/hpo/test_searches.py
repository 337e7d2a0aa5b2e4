"""Whole searches, through `vmlbench.run` and the OpenAI SDK."""

import json
import re
import shutil
import zlib
from functools import partial
from itertools import chain, repeat

import pytest

import vmlbench
from tests.server import Fault, text_of
from vmlbench.analysis.board import Board
from vmlbench.hpo.classification import halves
from vmlbench.hpo.fits import FitCache
from vmlbench.hpo.methods import LlmSearch, LlmThenTpe, PrunedSearch, RandomSearch, TpeSearch
from vmlbench.hpo.tuning import best_of, read_trials
from vmlbench.suite import Arm, Suite
from vmlbench_suites.hpo.automl import Flaml
from vmlbench_suites.hpo.classifiers import SVC, XGBOOST
from vmlbench_suites.hpo.functions import FUNCTIONS
from vmlbench_suites.hpo.suites import HPO_SVC
from vmlbench_suites.hpo.svc import SupportVectors

ROSENBROCK = FUNCTIONS[0]


def point(x1, x2=0):
    return json.dumps({"x1": x1, "x2": x2})


def tuner(body):
    """A stand-in that proposes a valid configuration, by the hash of the request."""
    noise = zlib.crc32(json.dumps([body["messages"], body.get("seed")]).encode())
    if "kernel" in text_of(body["messages"][0]):
        return json.dumps({"C": 1 + noise % 50, "kernel": "rbf"})
    return point(noise % 997 / 100, noise % 991 / 100)


def scripted(*replies):
    script = chain(replies, repeat(Fault(401)))
    return lambda body: next(script)


def errors_in(request):
    prompt = "\n".join(map(text_of, request["messages"]))
    return [float(error) for error in re.findall(r" = (\S+)\.", prompt)]


@pytest.fixture
def server(server):
    server.respond = tuner
    return server


@pytest.fixture
def run(run, data_dir):
    return partial(run, data_dir=data_dir)


@pytest.fixture
def search(run):
    def search(method, task=ROSENBROCK, **options):
        [stored] = run(Suite("one", "", [Arm(task, method, seeds=1)]), **options).runs
        return stored, read_trials(stored.details()) if stored.complete else None

    return search


def test_each_error_is_fed_back_before_the_next_proposal(search, server):
    server.respond = scripted(point(0), point(2), point(0.0), point(1, 1))
    stored, trials = search(LlmSearch(trials=4))
    assert [errors_in(request) for request in server.requests] == [[], [1], [1, 1601], [1, 1601, 1]]
    assert "x1: a number from -5 to 10" in text_of(server.requests[0]["messages"][0])
    assert [message["role"] for message in server.requests[1]["messages"]] == [
        "user",
        "assistant",
        "user",
    ]
    assert [trial.repeated for trial in trials] == [False, False, True, False]
    assert stored.result.metrics.items() >= {"best_error": 0, "repeated_trials": 1}.items()
    assert "Trial 4: 0 (best)" in vmlbench.show(stored.id, stored.folder.parent)


def test_a_bad_proposal_is_told_why_twice_and_then_the_trial_is_spent(search, server):
    cut = {"text": point(1, 1), "finish": "length"}
    server.respond = scripted(point(11), '{"x1": 1, "y": 1}', cut, "", point(3))
    stored, trials = search(LlmSearch(trials=2))
    turns = [message for r in server.requests for message in r["messages"]]
    told = " ".join(text_of(turn) for turn in turns if turn["role"] == "user")
    for why in ("from -5 to 10, not 11", '"y" is not a parameter', "no result: the reply was cut"):
        assert why in told
    assert [trial.config for trial in trials] == [None, {"x1": 3, "x2": 0}]
    assert stored.result.metrics["unanswered"] == 0.5
    failures = stored.result.spending["optimizer"].failures
    assert failures == {"invalid": 2, "truncated": 1, "unreadable": 1}


def test_compressed_history_with_reasoning_is_one_message(search, server):
    server.respond = scripted(f"Analysis: {point(9)} is far.\nOutput: {point(2)}", point(0))
    search(LlmSearch(trials=2, memory="compressed", reasoning=True))
    [prompt] = map(text_of, server.requests[1]["messages"])
    assert '{"x1": 2.0, "x2": 0.0}, gave loss = 1601' in prompt
    assert "Analysis:" in prompt
    assert "is far" not in prompt


def test_the_control_hears_true_errors_for_the_wrong_trials(search, server):
    _, trials = search(LlmSearch(shuffle_errors=True))
    function = ROSENBROCK.load(0, None)
    assert [trial.error for trial in trials] == [function(**trial.config) for trial in trials]
    heard, true = errors_in(server.requests[-1]), [trial.error for trial in trials[:-1]]
    assert heard != pytest.approx(true, rel=1e-4)
    assert sorted(heard) == pytest.approx(sorted(true), rel=1e-4)


def test_tpe_goes_on_from_the_llms_trials(search, server, tmp_path):
    server.respond = scripted(point(1), point(2), point(8), point(9))
    _, near = search(LlmThenTpe(trials=4, startup_trials=2))
    _, far = search(LlmThenTpe(trials=4, startup_trials=2), results=tmp_path / "far")
    assert [bool(trial.reply) for trial in near] == [True, True, False, False]
    assert near[2].config != far[2].config


@pytest.mark.parametrize("method", [LlmSearch(shuffle_errors=True), TpeSearch(), RandomSearch()])
def test_a_search_that_was_killed_ends_as_an_unbroken_one(search, server, method):
    stored, whole = search(method)
    packed = stored.folder / "journal.jsonl.gz"
    lines = zlib.decompress(packed.read_bytes(), 31).splitlines(keepends=True)
    (stored.folder / "journal.jsonl").write_bytes(b"".join(lines[:-5]))
    packed.unlink()
    (stored.folder / "result.json").unlink()
    calls = len(server.requests)
    assert search(method)[1] == whole
    assert len(server.requests) - calls == (2 if method.name == "llm" else 0)
    assert len({json.dumps(trial.config) for trial in whole}) == 10


def test_a_fair_search_hears_nothing_of_the_test_half(search, server, data_dir):
    stored, trials = search(LlmSearch(trials=4, fair=True), SVC)
    problem, best = SVC.load(0, data_dir), best_of(trials)
    wrong = FitCache(problem.objective).get(best.config).predictions != problem.labels
    validation, test = (wrong[half].mean() for half in halves(problem.labels))
    assert validation != test
    assert stored.result.metrics.items() >= {"best_error": validation, "test_error": test}.items()
    assert errors_in(server.requests[-1]) == pytest.approx([trial.error for trial in trials[:-1]])


def test_trials_out_of_time_are_recorded_and_the_search_ends(search):
    stored, trials = search(RandomSearch(trials=2, trial_seconds=1e-6), SVC)
    assert [trial.failure for trial in trials] == ["it passed the time limit of 1e-06 s"] * 2
    assert stored.result.metrics.items() >= {"best_error": None, "failed_trials": 2}.items()


def test_fair_draws_skip_the_wasted_ones(run):
    arms = [Arm(XGBOOST, PrunedSearch(fair=fair, survivors=1), seeds=2) for fair in (False, True)]
    runs = run(Suite("both", "", arms), settings={"probe_rounds": 1}).runs
    article, fair = (
        [trial.config["subsample"] for trial in read_trials(stored.details())[:10]]
        for stored in runs[1::2]
    )
    assert 0 in article
    assert fair[:-1] == [share for share in article if share]


def test_pruning_finishes_the_most_promising_and_ranks_only_those(run):
    summary = run("hpo-xgboost", method=["random", "pruned"], seeds=1, settings={"trials": 4})
    random, pruned = (
        read_trials(stored.details())
        for stored in summary.runs
        if not stored.manifest.settings["fair"]
    )
    probes, finished = pruned[:4], pruned[4:]
    assert [trial.config["n_estimators"] for trial in probes] == [50] * 4
    assert finished == [random[n] for n in sorted(range(4), key=lambda n: probes[n].error)[:2]]
    assert best_of(pruned) in finished
    *_, rounds, minutes = list(summary.tables[-1].rows)[1]
    assert float(rounds.text) == sum(trial.config["n_estimators"] for trial in pruned)
    share = sum(t.cpu_seconds for t in pruned) / sum(t.cpu_seconds for t in random)
    assert float(minutes.detail.removesuffix("%")) == pytest.approx(100 * share, abs=0.1)


def test_waiting_for_a_gpu_is_not_reported_as_cpu_time(search, monkeypatch):
    monkeypatch.setattr(SupportVectors, "library", "any 1.0, cuda")
    stored, _ = search(RandomSearch(trials=1), SVC)
    assert "cpu_seconds" not in stored.result.metrics


def test_flaml_is_held_to_its_time(search):
    stored, trials = search(Flaml(search_seconds=3), XGBOOST)
    assert trials
    assert stored.result.metrics["best_error"] == min(trial.error for trial in trials) < 0.75


def test_the_svc_suite_counts_wins_and_replays_with_no_fit(run, server, tmp_path, cache):
    summary = run("hpo-svc")
    article, fair = ({row[0].text: row for row in t.rows} for t in summary.tables)
    plain = [stored for stored in summary.runs if not stored.variant]
    *random, llm = (stored.result.metrics["best_error"] for stored in plain)
    wins = f"{sum(llm < error for error in random)} of 20"
    texts = [(cell.text, cell.published) for cell in article["LLM, 10 trials"][1:]]
    assert texts == [(f"{llm:.4f}", "0.2058"), (wins, "16 of 20")]
    assert len(fair) == 9
    assert all(len(row[2].runs) == 5 for row in fair.values())
    assert sum(map(int, fair["TPE"][3].text.split("–"))) == 5

    board = Board(summary.runs, HPO_SVC.arms)
    [figure], [progress] = (draw(board) for draw in HPO_SVC.figures)
    course, bests = (panel.marks for panel in figure.panels)
    assert (min(course[0].y), bests[0].y, bests[1].y) == (llm, random, [llm, llm])
    ends = {line.label: f"{line.y[-1]:.4f}" for line in progress.panels[0].marks}
    assert ends == {label: row[1].text for label, row in fair.items()}

    shutil.rmtree(cache)
    shutil.rmtree(tmp_path / "results/.local")
    server.respond = scripted()
    assert run("hpo-svc").tables == summary.tables
    assert not (cache / "fits").exists()


def test_an_llm_that_proposes_nothing_shows_as_failed(run, server):
    server.respond = lambda body: "Hmm."
    summary = run("hpo-functions", task="branin", seeds=2, settings={"trials": 2})
    [row] = [row for row in summary.tables[0].sections[0].rows if row[0].text == "branin"]
    assert float(row[1].text) > 0.39
    assert row[3].text == "failed"
    assert "100% unanswered" in row[3].detail


def test_past_the_sources_sizes_a_prompt_holds_the_best_and_the_latest_trials(search, server):
    stored, trials = search(LlmSearch(trials=50))
    errors = [float(f"{trial.error:.6g}") for trial in trials]
    assert [len(errors_in(request)) for request in server.requests] == [*range(30), *[30] * 20]
    shown = errors_in(server.requests[-1])
    assert (sorted(shown[:15]), shown[15:]) == (sorted(errors[:34])[:15], errors[34:49])
    assert "shown_trials=30" in stored.variant
    # A search that the bound doesn't touch is the one that was stored before there was a bound.
    for method in (LlmSearch(trials=30), LlmThenTpe(trials=50)):
        assert method.shown_trials == method.earlier_settings()["shown_trials"]
