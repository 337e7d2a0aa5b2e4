"""The tuner's choices, and whole searches with stand-ins for its LLM."""

import json
import math
from functools import partial

import pytest
from msgspec import structs

import vmlbench
from tests.server import Fault, text_of
from vmlbench.hpo.proposal import read_proposals
from vmlbench.hpo.space import Choice, Integer, Logit, Real, as_json, check
from vmlbench.hpo.tuner.choosing import Chooser
from vmlbench.hpo.tuner.methods import LlmTunerSearch, TunerSearch
from vmlbench.hpo.tuner.opening import portfolio
from vmlbench.hpo.tuning import read_trials
from vmlbench.parsing import UnreadableError
from vmlbench.suite import Arm, Suite
from vmlbench_suites.hpo.functions import FUNCTIONS, Function, ellipse

BOWL = Function(ellipse, (-5, 5), (-5, 5), (1.3, -2.1)).task("bowl")
MIXED = {
    "rate": Real(1e-6, 1, log=True),
    "share": Logit(0.01, 0.99),
    "depth": Integer(2, 4096, log=True),
    "drop": Real(0, 0.5, step=0.1),
    "layers": Choice(([8], [8, 8], None, True)),
    "fixed": Real(3, 3),
}
SVC = {"C": Real(0.1, 10, log=True), "gamma": Real(0.01, 1, log=True), "degree": Integer(2, 4)}


def tune(space, loss, trials, seed=0, advice=()):
    history = []
    for _ in range(trials):
        trial = Chooser(space, history, seed).choose(portfolio(space), advice)
        assert as_json(check(space, trial.config)) == as_json(trial.config)
        history.append(structs.replace(trial, error=loss(trial.config)))
    return history


def distinct(trials):
    return len({as_json(trial.config) for trial in trials})


@pytest.fixture
def search(run):
    def search(method, task=BOWL, **options):
        [stored] = run(Suite("one", "", [Arm(task, method, seeds=1)]), **options).runs
        return stored, read_trials(stored.details()) if stored.complete else None

    return search


def test_it_finds_the_minimum_of_a_mixed_space_beside_trials_that_fail():
    def loss(config):
        if config["depth"] > 500:
            return None
        return (math.log10(config["rate"]) + 4) ** 2 + (config["layers"] != [8, 8])

    trials = tune(MIXED, loss, 25)
    assert min(trial.rank for trial in trials) < 0.01
    assert sum(trial.error is None for trial in trials[4:]) <= 4
    assert distinct(trials) == 25


@pytest.mark.parametrize("errors", [[None], [0.5], [math.inf, 1e308, -1e308, -math.inf]])
def test_errors_that_teach_nothing_leave_it_exploring(errors):
    history = iter(errors * 8)
    assert distinct(tune(MIXED, lambda config: next(history), 8)) == 8


def test_it_repeats_nothing_until_a_small_space_is_used_up():
    trials = tune({"a": Choice(("x", "y")), "b": Integer(1, 4)}, lambda config: config["b"], 9)
    assert distinct(trials[:8]) == 8


def test_a_portfolio_is_fitted_to_a_space_that_shares_most_of_its_names():
    sources = [trial.source for trial in tune(SVC, lambda config: config["C"], 8)]
    assert (sources[0], sources[-1]) == ("portfolio", "surrogate")
    assert not portfolio({"C": SVC["C"], "gamma": Choice(("scale", "auto"))})
    assert not portfolio(SVC | MIXED)


def test_advice_that_stops_paying_is_no_longer_taken():
    space = {"x": Real(0, 1), "y": Real(0, 1), "z": Real(0, 1)}
    traps = [{"x": x, "y": y, "z": 0.5} for x in (0.1, 0.3, 0.7) for y in (0.2, 0.5, 0.9)]

    def loss(config):  # No surrogate can see these coming.
        return 3 if config in traps else (config["x"] - 0.3) ** 2 + (config["y"] - 0.5) ** 2

    taken = [sum(t.source == "LLM" for t in tune(space, loss, 14, seed, traps)) for seed in (0, 1)]
    assert 1 <= max(taken) <= 2


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I would rather not.",
        {"text": "[1.3, -2.", "finish": "length"},
        "[NaN, 1]\n[1]\n" + "[" * 300,
        "[-5, 5]\n[5, 5]\n[-1e999, 4.9]\n[-4, 5]",  # The worst that there are.
    ],
)
def test_a_silent_or_hostile_llm_leaves_the_search_as_it_is_alone(search, server, reply):
    server.respond = lambda body: reply
    (stored, advised), (_, alone) = search(LlmTunerSearch()), search(TunerSearch())
    assert [trial.config for trial in advised] == [trial.config for trial in alone]
    assert stored.result.metrics["unanswered"] == ("[5, 5]" not in reply)
    assert stored.result.metrics["llm_trials"] == 0


def test_good_advice_is_taken_and_shown(search, server):
    server.respond = lambda body: "[-5, 5]\n[1.3, -2.1]"
    (stored, trials), (alone, _) = search(LlmTunerSearch()), search(TunerSearch())
    assert stored.result.metrics["best_error"] == 0 < alone.result.metrics["best_error"]
    best = min(trials[:4], key=lambda trial: trial.error)
    assert f"gave {best.error:.4g}, " in text_of(server.requests[0]["messages"][0])
    assert '{"x1": 1.3, "x2": -2.1} (LLM)' in vmlbench.show(stored.id, stored.folder.parent)


def test_the_calls_are_those_that_were_planned(search, server):
    server.respond = lambda body: "[1, 1]"
    method = LlmTunerSearch(trials=11, advice_every=3)
    search(method)
    [planned] = method.calls(BOWL.load(0, None), frozenset())
    assert len(server.requests) == planned.count == 3


def test_a_stopped_search_ends_as_an_unbroken_one_and_replays_with_no_surrogate(
    search, server, tmp_path, monkeypatch
):
    search = partial(search, LlmTunerSearch(trials=9, advice_every=3), FUNCTIONS[0])
    server.respond = lambda body: json.dumps([1 + body["seed"] % 7 / 10, -2])
    _, whole = search(results=tmp_path / "whole")
    answer = server.respond
    server.respond = lambda body: Fault(401) if len(server.requests) > 3 else answer(body)
    assert search()[1] is None
    server.respond = answer
    stored, resumed = search()
    assert resumed == whole
    monkeypatch.delattr(Chooser, "choose")
    assert [(c.faults, c.unchecked) for c in vmlbench.verify(stored.folder.parent)] == [([], "")]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('[0.1, "rbf"]\n[2, poly],\n[0.1, "RBF"]\n[3, "po', [(0.1, "rbf"), (2, "poly")]),
        ("```json\n[\n [1e9, \"rbf\"],\n [−1, 'poly']\n]\n```", [(10, "rbf"), (0.01, "poly")]),
        ('1. {"kernel": "poly", "C": 5}\n2. {"C": 5}\n3. [5, "tree"]', [(5, "poly")]),
    ],
)
def test_each_valid_configuration_of_a_reply_is_read(reply, expected):
    space = {"C": Real(0.01, 10, log=True), "kernel": Choice(("poly", "rbf"))}
    assert [tuple(config.values()) for config in read_proposals(reply, space)] == expected
    with pytest.raises(UnreadableError):
        read_proposals(reply, MIXED)
