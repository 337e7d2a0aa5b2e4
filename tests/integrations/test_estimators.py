import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import vmlbench
from tests.player import play, text_of
from tests.server import Fault
from vmlbench import VMLClassifier, VMLRegressor
from vmlbench.errors import ServiceError, UsageError
from vmlbench.integrations.scikit_learn.estimators import UnansweredError, UnansweredWarning

X = np.random.default_rng(0).uniform(0, 2, (12, 1))
Y = 3 * X[:, 0] + 4
TEXTS = [f"{word} {n}" for n in range(6) for word in ("good", "bad")]
MOODS = ["up", "down"] * 6


@pytest.fixture
def regressor(spec):
    return VMLRegressor(spec, epochs=1, batch_size=12)


@pytest.fixture
def classifier(spec, server):
    def judge(body):
        prompt = text_of(body["messages"][0])
        if "Descriptions:" in prompt:
            return play(body)
        first, second = re.search(r"label out of (\w+), (\w+)", prompt).groups()
        word = re.search(r"good|bad|$", prompt.rpartition("Input:")[2])[0]
        return {"good": f"Output: {second}", "bad": f"Output: {first}"}.get(word, "No idea.")

    server.respond = judge
    return VMLClassifier(spec, epochs=1, batch_size=12)


def test_a_regressor_learns_and_no_fit_or_row_is_paid_for_twice(regressor, server, capfd):
    assert regressor.fit(X, Y).description_.startswith("y = 3.00 * x + 4.0")
    assert len(server.requests) == 12 + 1
    assert regressor.predict([[1], [2], [1]]) == pytest.approx([7, 10, 7], abs=0.1)
    assert regressor.fit(X, Y).predict([[3], [2.0]]) == pytest.approx([13, 10], abs=0.1)
    assert pickle.loads(pickle.dumps(regressor)).predict([[1]]) == pytest.approx([7], abs=0.1)
    assert len(server.requests) == 12 + 1 + 3
    assert capfd.readouterr() == ("", "")


def test_it_works_in_pipelines_searches_and_cross_validation(regressor, server):
    pipeline = make_pipeline(StandardScaler(), regressor)
    assert cross_val_score(pipeline, X, Y, cv=2).min() > 0.95
    paid = len(server.requests)
    search = GridSearchCV(pipeline, {"vmlregressor__batch_size": [12, 1]}, cv=2, refit=False)
    assert search.fit(X, Y).best_params_ == {"vmlregressor__batch_size": 12}
    assert len(server.requests) - paid == 2 * (6 + 6 + 6)  # For batch_size=1 alone.


def test_a_fit_or_a_prediction_that_fails_keeps_its_calls(regressor, server):
    server.faults = lambda body: Fault(400) if len(server.requests) in (13, 16) else None
    with pytest.raises(ServiceError, match="call again"):
        regressor.fit(X, Y)
    with pytest.raises(NotFittedError):
        regressor.predict(X)
    regressor.fit(X, Y)
    with pytest.raises(ServiceError, match="Something broke"):
        regressor.predict(X)
    assert regressor.score(X, Y) > 0.95
    assert server.answered == 12 + 1 + 12


def test_a_later_prediction_that_fails_is_not_taken_for_done(regressor, server):
    regressor.fit(X, Y).predict([[1]])
    server.faults = lambda body: Fault(400)
    with pytest.raises(ServiceError, match="Something broke"):
        regressor.predict([[1], [2]])


def test_a_description_is_saved_edited_and_used(regressor, spec, tmp_path, server):
    path = tmp_path / "line.txt"
    regressor.set_params(prior="A line.").fit(X, Y).save(path)
    expected, paid = regressor.predict(X), len(server.requests)
    assert VMLRegressor.load(path, spec).predict(X) == pytest.approx(expected)
    assert len(server.requests) == paid

    edited = path.read_text(encoding="utf-8").replace(regressor.description_, "y = 5 * x + 1 \\o/")
    path.write_text(edited, encoding="utf-8-sig", newline="\r\n")
    assert VMLRegressor.load(path, spec).predict([[2]]) == [11]
    regressor.description_ = "y = 1 * x + 1"
    assert regressor.predict([[2]]) == [3]

    with pytest.raises(UsageError, match="one for VMLRegressor"):
        VMLClassifier.load(path, spec)
    path.write_text("y = x", encoding="utf-8")
    with pytest.raises(UsageError, match=r"line.txt: .*\+\+\+"):
        VMLRegressor.load(path, spec)


def test_a_run_on_a_table_becomes_an_estimator(run, write, spec, results):
    path = write([["Area", "Price"], *([n, 3 * n + 4] for n in range(1, 16))])
    run(path, target="Price", seeds=1, settings={"steps": 1})
    regressor = VMLRegressor.from_run("vml-s0", spec, results)
    flats = pd.DataFrame({"Town": ["Easton"], "Area": [100]})
    assert regressor.predict(flats) == pytest.approx([304], abs=0.1)
    with pytest.raises(UsageError, match="Unknown column 'area'"):
        regressor.predict(flats[["Town"]])
    with pytest.raises(UsageError, match="no complete run of vml"):
        VMLRegressor.from_run("icl-s0", spec, results)


def test_a_fit_can_be_shown_verified_and_asked_about(regressor, results, server, cli):
    regressor.set_params(results=results).fit(X, Y).predict([[1]])
    server.respond = lambda body: "Because it is straight."
    assert regressor.ask("Why a line?", step=1) == ["Because it is straight."]
    assert regressor.description_ in text_of(server.requests[-1]["messages"][-2])
    assert regressor.description_ in vmlbench.show(str(regressor.run_))
    assert {row["method"] for row in vmlbench.export(results)} == {"vml"}
    assert cli("verify", "--results", results).code == 0


@pytest.mark.parametrize("classes", [["up", "down"], [True, False], [7, 3], [1.0, 0.0]])
def test_a_classifier_reads_texts_and_answers_in_the_users_classes(
    classes, classifier, spec, tmp_path
):
    classifier.fit(TEXTS, classes * 6).save(tmp_path / "moods.txt")
    for estimator in (classifier, VMLClassifier.load(tmp_path / "moods.txt", spec)):
        predictions = estimator.predict(pd.Series(["so good", "so bad"]))
        assert predictions.tolist() == classes
        assert predictions.dtype == np.array(classes).dtype


def test_a_frames_names_types_and_gaps_reach_the_prompt(classifier, server):
    frame = pd.DataFrame(
        {
            "Note": pd.Categorical(TEXTS),
            "Stars": pd.array([None, *range(11)], dtype="Int64"),
            "Day": pd.to_datetime(["2024-01-31"] * 11 + [None]),
            "Share": np.full(12, 0.1, dtype=np.float32),
        }
    )
    assert classifier.fit(frame, pd.Series(MOODS, name="Mood")).score(frame, MOODS) == 1
    prompt = text_of(server.requests[12]["messages"][0])
    assert "Stars (a number), Day (a date), Share (a number). The output is Mood" in prompt
    assert 'Note = "good 0", Stars = missing, Day = 2024-01-31, Share = 0.1 ' in prompt
    with pytest.raises(ValueError, match="feature names"):
        classifier.predict(frame[["Stars", "Note", "Day", "Share"]])


def test_silence_never_wins(classifier):
    classifier.fit([*TEXTS, "good"], [*MOODS, "up"])
    with pytest.warns(UnansweredWarning, match="1 of 13 rows"):
        assert classifier.predict([*TEXTS, "so-so"])[-1] == "up"
    with pytest.raises(UnansweredError, match="1 of 2 rows"):
        classifier.predict(["good", "so-so"])
    assert classifier.score(["good", "so-so"], ["up", "up"]) == 0.5


def test_bad_input_is_refused_before_any_call(regressor, classifier, server):
    with pytest.raises(ValueError, match="NaN"):
        regressor.fit(X, [np.nan, *Y[1:]])
    with pytest.raises(ValueError, match="inconsistent numbers"):
        regressor.fit(X, Y[1:])
    with pytest.raises(ValueError, match="Unknown label type"):
        classifier.fit(X, Y)
    with pytest.raises(UsageError, match="Did you mean 'history'"):
        regressor.set_params(settings={"histroy": 0}).fit(X, Y)
    assert not server.requests


def test_run_options_cap_a_fit_and_a_misspelt_one_is_named(regressor, server):
    with pytest.raises(UsageError, match="Did you mean 'max_calls'"):
        regressor.set_params(run_options={"max_call": 5}).fit(X, Y)
    with pytest.raises(ServiceError, match="--max-calls 5"):
        regressor.set_params(run_options={"max_calls": 5}).fit(X, Y)
    assert len(server.requests) == 5
