"""Formulas, early stopping, GEPA and the controls, through the runner."""

import itertools
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest

import vmlbench
from tests.conftest import ROOT
from tests.player import play
from tests.server import Fault
from tests.vml.support import alone, entries_of, last_turn, trace_of
from vmlbench import VMLClassifier, VMLRegressor
from vmlbench.errors import UsageError
from vmlbench.learning.dataset import Example
from vmlbench.methods.forms import Forms
from vmlbench.methods.gepa import GEPA
from vmlbench.methods.vml import VML
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL, SINE
from vmlbench_suites.vml.tasks.text import NAMES

FORMULA = {"formula": True, "holdout": 30, "history": 0}


def in_turn(*forms):
    replies = itertools.chain(forms, itertools.repeat(forms[-1]))
    return lambda body: f"Formula: y = {next(replies)}"


def one(run, task, method, **options):
    (stored,) = run(alone(task, method), **options).runs
    return stored


def test_a_formula_is_fitted_and_its_predictions_cost_no_call(run, server):
    server.respond = in_turn("a * x", "7x^2 + x")
    stored = one(run, POLYNOMIAL, VML(steps=2, **FORMULA), curves=True)
    assert len(server.requests) == 2
    assert "best formula so far is y = a * x." in last_turn(server.requests[1])
    assert set(stored.manifest.models) == {"optimizer"}
    train = POLYNOMIAL.load(0, None).train[:70]
    a, b, c = np.polyfit([e.x[0] for e in train], [e.y for e in train], 2)
    assert trace_of(stored).description == f"y = {a:.5g} * x ** 2 + {b:.5g} * x + {c:.5g}"
    assert stored.result.metrics["test_mse"] < 1
    assert stored.result.metrics["initial_unanswered"] == 1


@pytest.mark.parametrize(("task", "form"), [(CIRCLES, "x1^2 + x2^2"), (BLOBS, "x1 + x2")])
def test_a_formulas_sign_parts_two_classes(run, server, task, form):
    server.respond = in_turn(form)
    stored = one(run, task, VML(steps=1, **FORMULA), curves=True)
    assert stored.result.metrics["test_accuracy"] == 1
    assert len({str(point.y) for point in trace_of(stored).grid}) == 2


def test_a_constant_must_earn_its_place_and_no_form_is_fitted_twice(run, server):
    server.respond = in_turn("x + x^2 + x^3", "2x + 1", "ax + b", "log(-x)", "x + x^2")
    stored = one(run, LINEAR, VML(steps=5, **FORMULA))
    kept = [step.kept for step in trace_of(stored).steps]
    assert kept == ["", "", "no better", "no reply", "no better"]
    assert sum(place.startswith("fit/") for place in entries_of(stored)) == 4


def test_an_unreadable_formula_is_asked_again(run, server):
    server.respond = in_turn("a line, I think", "a * x")
    assert one(run, LINEAR, VML(steps=1, **FORMULA)).result.metrics["test_mse"] < 0.01
    assert "I can't compute that" in last_turn(server.requests[1])


def test_a_model_that_takes_no_prefill_gets_to_finish_its_words(run, server):
    server.respond = lambda body: "It rises.\n\nFormula: y = a * x"
    stored = one(run, LINEAR, VML(steps=1, prefill=True, **FORMULA))
    assert stored.result.metrics["test_mse"] < 0.01
    assert len(server.requests) == 2


def test_test_targets_steer_nothing(run):
    def spoiled(seed, data_dir):
        data = SINE.load(seed, data_dir)
        return replace(data, test=[Example(e.shown, -e.y, e.x) for e in data.test])

    for method in (
        VML(steps=2, candidates=4, **FORMULA),
        GEPA(budget=40),
        Forms(family="polynomial"),
    ):
        traces = [trace_of(one(run, t, method)) for t in (SINE, replace(SINE, load=spoiled))]
        assert traces[0].description == traces[1].description != ""
        assert traces[0].tests[-1].score != traces[1].tests[-1].score


def test_training_stops_when_nothing_improves_and_is_tested_there(run, server):
    server.respond = in_turn("x^3", "x^3", "x", "x^3")
    (estimate,) = run(alone(LINEAR, VML(patience=2, **FORMULA)), dry_run=True).tables
    assert "the calls are its budget" in estimate.notes[1]
    trace = trace_of(one(run, LINEAR, VML(patience=2, **FORMULA)))
    assert [bool(step.kept) for step in trace.steps] == [False, True, False, True, True]
    assert [test.step for test in trace.tests] == [5]
    assert len(server.requests) == 5


def test_training_stops_at_a_holdout_with_no_error_but_not_before_its_prior(run, server):
    server.respond = in_turn("x1^2 + x2^2")
    assert len(trace_of(one(run, CIRCLES, VML(patience=9, **FORMULA))).steps) == 1
    late = VML(patience=9, prior="It is round.", prior_step=3, **FORMULA)
    assert len(trace_of(one(run, CIRCLES, late)).steps) == 3
    assert ["round" in last_turn(body) for body in server.requests[1:]] == [False, False, True]


@pytest.mark.parametrize(
    ("task", "method", "settings", "cause"),
    [
        (NAMES, VML(), {"formula": True}, "all numbers"),
        (NAMES, Forms(), {}, "all numbers"),
        (LINEAR, VML(), {"patience": 2}, "needs a holdout"),
        (LINEAR, VML(), {"formula": True, "indirect": True}, "written whole"),
        (LINEAR, GEPA(), {"holdout": 100}, "leaves none"),
    ],
)
def test_bad_settings_are_refused_before_any_call(run, server, task, method, settings, cause):
    with pytest.raises(UsageError, match=cause):
        run(alone(task, method), settings=settings)
    assert not server.requests


def test_a_table_of_numbers_gets_a_formula_and_one_with_text_is_refused(run, server):
    options = {"target": "Price", "method": "vml", "seeds": 1}
    table, settings = ROOT / "examples" / "prices.csv", {"formula": True, "steps": 1}
    with pytest.raises(UsageError, match="all numbers"):
        run(table, settings=settings, **options)
    server.respond = in_turn("a * x")
    (stored,) = run(table, settings=settings | {"columns": "Area"}, **options).runs
    assert "where x is area:" in last_turn(server.requests[0])
    assert stored.result.metrics["unanswered"] == 0


def test_an_estimator_applies_its_formula_with_no_call(spec, server, tmp_path):
    server.respond = in_turn("a * x1 * x2")
    x = np.random.default_rng(0).uniform(-2, 2, (40, 2))
    options = {"settings": {"formula": True, "steps": 1}, "results": tmp_path}
    regressor = VMLRegressor(spec, **options).fit(x, 3 * x[:, 0] * x[:, 1] + 1)
    assert regressor.description_ == "y = 3 * x1 * x2 + 1"
    regressor.description_ += " + x1"
    regressor.save(tmp_path / "saved.txt")
    assert VMLRegressor.load(tmp_path / "saved.txt", spec).predict([[2, 5]]) == [33]
    with pytest.raises(UsageError, match="a number in every cell"):
        regressor.predict([[2, np.nan]])
    signs = np.where(x[:, 0] * x[:, 1] > 0, "it's", 'a "b"')
    classifier = VMLClassifier(spec, **options).fit(x, signs)
    assert list(classifier.predict([[2, 2], [-2, 2]])) == ["it's", 'a "b"']
    assert len(server.requests) == 2
    with pytest.raises(UsageError, match="two classes"):
        classifier.fit(x, np.arange(40) % 3)


def test_the_controls_choose_a_form_with_no_model(run, server):
    polynomials = Forms(family="polynomial")
    assert trace_of(one(run, POLYNOMIAL, polynomials)).description.count("x") == 2
    assert one(run, CIRCLES, polynomials).result.metrics["test_accuracy"] == 1
    assert one(run, LINEAR, Forms(draws=30)).result.metrics["test_mse"] < 0.01
    assert not server.requests


def test_gepa_learns_within_an_iteration_of_its_budget(run, server):
    stored = one(run, LINEAR, GEPA(budget=80))
    training = len(server.requests) - 40
    assert 80 <= training < 80 + 3 + 1 + 3 + 20
    first, *others = trace_of(stored).candidates
    assert others
    assert all(first.score <= other.score for other in others)
    assert stored.result.metrics["test_mse"] < 1


def test_gepa_pays_once_for_a_description_on_an_example(run, server):
    server.respond = lambda body: (
        "Output: 1" if "Input: " in last_turn(body) else "```\nSay 1.\n```"
    )
    one(run, CIRCLES, GEPA(budget=60, train_size=12, holdout=6))
    asked = [last_turn(body) for body in server.requests if "Input: " in last_turn(body)]
    assert len(set(asked)) == len(asked) == 12 + 6 + 20


@pytest.mark.parametrize("failing", ["Input: ", "write a new instruction"])
def test_a_services_fault_leaves_gepa_incomplete_and_it_resumes(run, server, tmp_path, failing):
    """GEPA itself would log a failed reflection and go on."""
    suite, threads = alone(LINEAR, GEPA(budget=60)), threading.active_count()
    (unbroken,) = run(suite, results=tmp_path / "unbroken").runs
    calls = len(server.requests)

    def respond(body):
        broken = len(server.requests) > calls + 30 and failing in last_turn(body)
        return Fault(400) if broken else play(body)

    server.respond = respond
    broken = run(suite)
    assert not broken.complete
    assert threading.active_count() <= threads
    server.respond = play
    resumed = run(suite)
    assert broken.calls + resumed.calls == calls
    assert resumed.runs[0].details() == unbroken.details()


def test_gepa_needs_its_extra_to_run_but_not_to_verify(run, server, results, monkeypatch):
    one(run, LINEAR, GEPA(budget=30))
    calls = len(server.requests)
    monkeypatch.setitem(sys.modules, "gepa", None)
    assert [check.status for check in vmlbench.verify(results)] == ["verified"]
    with pytest.raises(UsageError, match=r"\[gepa\]"):
        one(run, LINEAR, GEPA(budget=31))
    assert len(server.requests) == calls
