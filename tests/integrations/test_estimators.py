import math
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import vmlbench
from tests.player import play, text_of
from tests.server import Fault
from vmlbench import VML, VMLClassifier, VMLRegressor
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


def test_a_grid_reaches_every_setting(regressor, server):
    assert set(VML.model_fields) <= set(regressor.get_params())
    assert "history" not in repr(regressor)
    regressor.set_params(settings={"max_words": 99})
    grid = {"max_words": np.array([17, 23]), "guidance": ["Be bold."]}
    GridSearchCV(regressor, grid, cv=2, refit=False, error_score="raise").fit(X, Y)
    prompts = [text_of(body["messages"][-1]) for body in server.requests]
    updates = [prompt for prompt in prompts if "Be bold." in prompt]
    assert [re.search(r"(\d+) words", prompt)[1] for prompt in updates] == ["17", "17", "23", "23"]
    assert clone(VMLRegressor(history=0)).history == 0
    with pytest.raises(UsageError, match="Did you mean 'history'"):
        VMLRegressor(histroy=0)


def test_a_saved_description_keeps_the_settings(regressor, spec, tmp_path):
    regressor.set_params(formula=True, prior="A line.").fit(X, Y).save(tmp_path / "line.txt")
    loaded = VMLRegressor.load(tmp_path / "line.txt", spec)
    loaded.description_ = "y = 2 * x * x"
    assert (loaded.prior, loaded.predict([[3]])) == ("A line.", [18])


def test_a_dry_run_prices_a_fit_or_a_prediction_and_calls_nothing(
    regressor, server, results, capsys
):
    dry = {"run_options": {"dry_run": True}}
    unfitted = clone(regressor).set_params(results=results, **dry).fit(X, Y)
    assert unfitted.estimate_.estimates[0].calls == 13
    assert "Still to run" in capsys.readouterr().out
    assert not server.requests
    assert not results.exists()

    regressor.set_params(run_options={"dry_run": False}).fit(X, Y).predict([[1]])
    with pytest.raises(UsageError, match="would make 2 calls"):
        regressor.set_params(**dry).predict([[1], [2], [3]])
    with pytest.raises(UsageError, match="dry run"):
        regressor.ask("Why?")
    with pytest.raises(NotFittedError, match="take dry_run out"):
        regressor.fit(X, -Y).predict(X)
    assert len(server.requests) == 13 + 1


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"run_options": {"seeds": 3}}, "Drop seeds"),
        ({"run_options": {"results": "elsewhere"}}, "results is a parameter"),
        ({"model": ["a:b", "c:d"]}, "one spec"),
    ],
)
def test_an_option_for_several_runs_is_refused(params, words, regressor):
    with pytest.raises(UsageError, match=words):
        regressor.set_params(**params).fit(X, Y)


def test_a_fit_tells_its_history_and_its_cost(regressor, spec, server, write):
    server.respond = lambda body: {"text": play(body), "usage": (100, 10)}
    assert regressor.fit(X, Y).cost_ is None
    assert [row["step"] for row in regressor.history_] == [1]
    assert regressor.history_.to_pandas()["description"].tolist() == [regressor.description_]
    assert (regressor.calls_, regressor.usage_.input) == (13, 1300)
    models = write(f'[mine]\nspec = "{spec}"\nprice = {{input = 1, output = 10}}', "m.toml")
    regressor.set_params(model="mine", run_options={"models_file": models})
    assert regressor.fit(X, -Y).cost_ == pytest.approx(13 * 200 / 1e6)


def stating(classifier, server, probabilities):
    """Fit, and then have the model state probabilities by the number in its input."""
    judge = server.respond
    classifier.fit(TEXTS, MOODS)

    def respond(body):
        if "probabilities" not in text_of(body["messages"][-1]):
            return judge(body)
        number = re.search(r"Input: \D*(\d)", text_of(body["messages"][0]))[1]
        return f"Output: {probabilities[int(number)]}"

    server.respond = respond
    return classifier


def test_stated_probabilities_rank_rows_within_a_class(classifier, server):
    stating(classifier, server, [[0.1, 0.9], "[30%, 70%]", [0.3, 0.2], [0.9, 0.1]])
    texts, paid = ["good 0", "good 1", "bad 2", "bad 3"], len(server.requests)
    assert classifier.classes_.tolist() == ["down", "up"]
    assert classifier.predict_proba(texts)[:, 1] == pytest.approx([0.9, 0.7, 0.4, 0.1])
    assert text_of(server.requests[-1]["messages"][-1]).strip().endswith("order: down, up")
    assert get_scorer("roc_auc")(classifier, texts, ["up", "down", "down", "down"]) == 1
    assert classifier.predict(texts).tolist() == ["up", "up", "down", "down"]
    assert len(server.requests) - paid == 2 * 4


def test_the_likeliest_class_is_always_the_predicted_one(classifier, server):
    stating(classifier, server, [[0.5, 0.5], [0.8, 0.2], "I can't say.", [0, 0]])
    texts = ["good 0", "good 1", "good 2", "bad 3", "so-so"]
    classifier.set_params(max_unanswered=0.2)
    with pytest.warns(UnansweredWarning) as caught:
        probabilities, predicted = classifier.predict_proba(texts), classifier.predict(texts)
    assert any("2 of 5 rows got no readable probabilities" in str(w.message) for w in caught)
    assert probabilities[:, 1] == pytest.approx([0.5, 0.5, 1, 0, 0.5], abs=1e-5)
    assert classifier.classes_[probabilities.argmax(axis=1)].tolist() == predicted.tolist()


def test_a_model_that_scores_tokens_gives_their_probabilities(classifier, server):
    classifier.set_params(model=f"vllm:player@{server.url}").fit(TEXTS, MOODS)
    server.respond = lambda body: "Explanations: It may be down.\n**Output:** up"
    chances = {" up": 0.6, " down": 0.2}
    server.logprob = lambda before, token: math.log(
        chances[token] if before.endswith("It may be down.\n**Output:**") else 0.5
    )
    assert classifier.predict_proba(["good"])[0] == pytest.approx([0.25, 0.75])


def test_a_label_gets_no_share_of_a_longer_one(classifier, server):
    classifier.set_params(model=f"vllm:player@{server.url}")
    server.respond = lambda body: play(body) if body["max_tokens"] > 1024 else "Output: up high"
    classifier.fit(TEXTS, ["up", "up high"] * 6)
    after_up = {" high": 0.9, ".": 0.1}
    server.logprob = lambda before, token: math.log(
        after_up[token] if before.endswith("Output: up") else 1
    )
    assert classifier.predict_proba(["good"])[0] == pytest.approx([0.1, 0.9])
