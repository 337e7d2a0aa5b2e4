"""APE, ensembles, probes and the controls."""

import math
from statistics import fmean, pvariance, stdev

import pytest

from tests.player import play, text_of
from tests.vml.support import alone, cells, entries_of, last_turn, trace_of
from vmlbench.learning.answers import Label, Probabilities
from vmlbench.methods.ape import APE
from vmlbench.methods.controls import Constant, Sklearn
from vmlbench.methods.ensemble import Ensemble
from vmlbench.methods.vml import VML
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, SINE
from vmlbench_suites.vml.tasks.text import DIGITS

SMALL = {"train_size": 20, "test_size": 4}


def proposals(server):
    return [body for body in server.requests if "What was the instruction" in last_turn(body)]


def test_ape_picks_the_instruction_under_which_the_targets_are_likeliest(run, server, scorer):
    texts = iter(["Guess.", "Guess again.", "Triple it.", "Give up."])
    server.respond = lambda body: next(texts) if body in proposals(server) else play(body)
    server.logprob = lambda before, token: -0.1 if "Triple" in before else -2
    summary = run(alone(LINEAR, APE(**SMALL)), model=scorer)
    assert summary.calls == 4 + 4 * 5 + 4
    assert trace_of(summary.runs[0]).description == "Triple it."
    assert "\nTriple it.\n" in last_turn(server.requests[-1])
    assert {last_turn(body).count("Input: ") for body in proposals(server)} == {5}
    scored = {last_turn(body) for body in server.requests if "prompt_logprobs" in body}
    assert len(scored) == 5
    assert scored <= {str(example.y) for example in LINEAR.load(0, None).train[:20]}


def test_ape_keeps_an_instruction_that_it_cut_off(run, server, scorer):
    server.respond = lambda body: "word " * 100 if body in proposals(server) else play(body)
    (stored,) = run(alone(LINEAR, APE(**SMALL)), model=scorer).runs
    # One more call shows that the text is no thought.
    assert len(proposals(server)) == 4 + 1
    assert trace_of(stored).description == " ".join(["word"] * 40)


def test_ape_ranks_by_training_score_where_there_is_no_likelihood(run):
    summary = run("ape", task="linear", seeds=1, settings=SMALL)
    stored = summary.runs[1]
    assert stored.manifest.variant["ranking"] == "training_score"
    scores = [candidate.score for candidate in trace_of(stored).candidates]
    assert scores == sorted(scores)
    assert len(set(scores)) == 4
    (vml, ape, *_) = cells(summary.tables[0])
    assert ape[1] == "APE, 50 tokens, by training score"
    assert "–" not in vml + ape


def member_predictions(stored, index):
    entries = entries_of(stored)
    return [entries[f"{place}/{index}/0"].value for place in ("test/2", "member/2/1", "member/2/2")]


def test_an_ensemble_weights_each_description_by_its_probability(run, scorer):
    (stored,) = run(alone(LINEAR, Ensemble(steps=2, members=3, test_size=4)), model=scorer).runs
    entries = entries_of(stored)
    texts = [entries[f"update/2/{n}/0"].value for n in range(3)]
    odds = [math.exp(entries[f"weight/2/{n}/0"].value) / texts.count(texts[n]) for n in range(3)]
    assert len(set(odds)) > 1
    for index, prediction in enumerate(trace_of(stored).tests[-1].predictions):
        assert prediction == pytest.approx(fmean(member_predictions(stored, index), odds))
    (plain,) = run(alone(LINEAR, VML(steps=2, test_size=4)), model=scorer).runs
    assert stored.result.metrics["single_test_mse"] == plain.result.metrics["test_mse"]


def test_an_ensemble_with_no_probabilities_is_a_plain_average_and_says_so(run):
    settings = {"steps": 2, "members": 3, "test_size": 4}
    summary = run("ensemble", task="polynomial", method="ensemble", seeds=1, settings=settings)
    (stored,) = summary.runs
    for index, prediction in enumerate(trace_of(stored).tests[-1].predictions):
        assert prediction == pytest.approx(fmean(member_predictions(stored, index)))
    assert cells(summary.tables[0])[2][1] == "3 descriptions, equal weights"


def test_an_ensemble_whose_optimizer_is_silent_falls_back_on_the_last_description(run, server):
    def respond(body):
        return "Hmm." if "You train" in text_of(body["messages"][0]) else play(body)

    server.respond = respond
    (stored,) = run(alone(LINEAR, Ensemble(steps=1, test_size=4, weights="equal"))).runs
    assert stored.result.metrics["test_mse"] == stored.result.metrics["single_test_mse"]


def test_labels_vote_and_probabilities_average():
    assert Label().average([0, 1, 1], [0.6, 0.2, 0.2]) == 0
    assert Label().average([0, 1, 1], [0.4, 0.3, 0.3]) == 1
    assert Probabilities().average([[1, 0], [0, 1]], [0.75, 0.25]) == [0.75, 0.25]


def test_a_probe_takes_ten_samples_of_the_learner_alone(run, server):
    server.respond = lambda body: f"Output: {body['seed'] % 7}"
    summary = run("numerical-error", task="linear", settings={"test_size": 2})
    assert {body["temperature"] for body in server.requests} == {1}
    assert len({body["seed"] for body in server.requests}) == 20
    assert all("\ny = 3x + 4\n" in last_turn(body) for body in server.requests)
    by_input = zip(*(trace_of(each).tests[0].predictions for each in summary.runs), strict=True)
    assert cells(summary.tables[0])[0][-1] == f"{fmean(map(stdev, by_input)):.3f}"


def score(run, task, method, name=None):
    summary = run(alone(task, method))
    assert summary.calls == 0
    return summary.runs[0].result.metrics[name or task.metric.name]


def test_a_constant_scores_the_floor(run):
    assert [score(run, task, Constant()) for task in (BLOBS, CIRCLES)] == [0.7, 0.65]
    targets = [example.y for example in LINEAR.load(0, None).test]
    assert score(run, LINEAR, Constant()) == pytest.approx(pvariance(targets))


@pytest.mark.parametrize("task", [BLOBS, CIRCLES, DIGITS], ids=lambda task: task.name)
def test_the_svm_learns_what_is_easy(run, task):
    assert score(run, task, Sklearn()) >= 0.95


def test_the_neural_net_fits_the_sine_only_where_it_was_trained(run):
    net = Sklearn(estimator="mlp")
    assert score(run, SINE, net, "test_mse_inside") < 0.01
    assert score(run, SINE, net, "test_mse_outside") > 0.1
