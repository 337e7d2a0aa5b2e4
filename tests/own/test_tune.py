"""A user's own search."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import vmlbench
from vmlbench.hpo.estimators import Estimator
from vmlbench.own.search_request import read_search

SPACE = """
estimator = "sklearn.tree.DecisionTreeClassifier"
[fixed]
max_leaf_nodes = "None"
[space]
max_depth = { low = 1, high = 8 }
min_samples_leaf = { low = 0.01, high = 0.3, scale = "logit" }
class_weight = ["None", "balanced"]
"""
DEPTH = {"max_depth": {"low": 1, "high": 4}}


@pytest.fixture
def frame():
    chance = np.random.default_rng(0)
    size, town = chance.normal(size=300).round(3), chance.choice(["Oslo", "Lima", "Pune"], 300)
    sold = np.where(size + (town == "Oslo") + chance.normal(0, 0.5, 300) > 0.3, "yes", "no")
    age = np.where(chance.random(300) < 0.2, np.nan, chance.uniform(0, 90, 300).round(2))
    return pd.DataFrame({"size": size, "town": town, "age": age, "sold": sold})


@pytest.fixture
def files(tmp_path, frame, monkeypatch):
    monkeypatch.setenv("VMLBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    frame.to_csv("houses.csv", index=False)
    (tmp_path / "space.toml").write_text(SPACE, encoding="utf-8")


def searched(frame, space=DEPTH, estimator="sklearn.tree.DecisionTreeClassifier", **keys):
    return read_search({"table": frame, "target": "sold", **keys}, space, estimator)


def test_tuners_are_compared_and_the_runs_outlive_the_files(files, tmp_path, server, spec, cli):
    proposal = {"max_depth": 3, "min_samples_leaf": 0.05, "class_weight": None}
    server.respond = lambda body: json.dumps(proposal)
    given = {"target": "sold", "space": "space.toml", "trials": 4, "quiet": True}
    methods = ["defaults", "random", "llm"]
    summary = vmlbench.tune("houses.csv", **given, method=methods, model=spec)
    assert (len(summary.runs), summary.calls) == (7, 12)
    assert summary.best_error == min(run.score for run in summary.runs) < 0.25

    split = searched(pd.read_csv("houses.csv")).problem().rows.split
    assert (len(split.train_y), len(split.test_y)) == (240, 60)
    model = summary.best_estimator
    assert summary.best_error == pytest.approx(1 - cross_val_score(model, *split[:2]).mean())
    assert summary.test_error == pytest.approx(1 - model.fit(*split[:2]).score(*split[2:]))

    options = [word for name in methods for word in ("--method", name)]
    printed = cli(
        *["tune", "houses.csv", "--target", "sold", "--space", "space.toml", "--trials", "4"],
        *options,
        "--model",
        spec,
    ).out
    assert len(server.requests) == 12
    assert f"{summary.best_config['min_samples_leaf']}" in printed.partition("The best config")[2]

    for name in ("houses.csv", "space.toml"):
        (tmp_path / name).unlink()
    shutil.rmtree(tmp_path / "cache")
    assert [check.status for check in vmlbench.verify("results")] == ["verified"] * 7
    again = vmlbench.run(summary.runs[0].manifest.task, model=spec, quiet=True)
    assert [table.rows for table in again.tables] == [table.rows for table in summary.tables]


def test_with_no_model_named_none_is_loaded(files, monkeypatch):
    monkeypatch.setattr("vmlbench.runner.runner.DEFAULT_MODEL", "no-such-backend:model")
    summary = vmlbench.tune(
        "houses.csv", target="sold", space="space.toml", dry_run=True, quiet=True
    )
    assert [estimate.runs for estimate in summary.estimates] == [1 + 5 * 3]


def test_held_out_rows_change_nothing_that_a_search_hears(frame):
    train, test = frame[:200], frame[200:]
    other = test.assign(age=test.age * 1000, town="Bern", size=test["size"] + 50)
    first, second = (searched(train, test=each).problem().rows for each in (test, other))
    assert not np.isnan(first.split.test_x).any()
    for one, two in zip(first.folds, second.folds, strict=True):
        assert all(map(np.array_equal, one, two))


def test_copies_of_a_row_share_a_fold_and_scaling_is_learned_in_each(frame, tmp_path):
    (tmp_path / "s.toml").write_text("standardize = true\n" + SPACE, encoding="utf-8")
    for fold in searched(pd.concat([frame, frame[:100]]), tmp_path / "s.toml").problem().rows.folds:
        assert not set(map(tuple, fold.train_x)) & set(map(tuple, fold.test_x))
        assert fold.train_x.mean(axis=0) == pytest.approx(0)


def test_free_text_alone_becomes_flags(frame):
    words = [
        f"house {n} went {'fast' if sold == 'yes' else 'nowhere'}"
        for n, sold in enumerate(frame.sold)
    ]
    problem = searched(frame[["sold"]].assign(remark=words)).problem()
    fold = problem.rows.held_out
    assert list(fold.predictions(problem.model.build({}))) == list(fold.test_y)


def test_xgboost_takes_a_class_that_one_fold_lacks(frame):
    frame.loc[0, "sold"] = "maybe"
    problem = searched(frame, estimator="XGBClassifier").problem()
    assert problem.model == Estimator("xgboost.XGBClassifier", {"random_state": 0})
    [fold] = [fold for fold in problem.rows.folds if 0 not in fold.train_y]
    assert np.mean(fold.predictions(problem.model.build({"n_estimators": 5})) == fold.test_y) > 0.7


def test_a_pipeline_is_stored_as_plain_data(frame):
    pipeline = make_pipeline(MinMaxScaler((-1, 1)), Ridge(tol=0.1))
    search = searched(
        frame, {"ridge__alpha": np.array([0.1, 1.0])}, pipeline, target="size", metric="r2"
    )
    stored = Estimator(search.estimator.path, json.loads(json.dumps(search.estimator.fixed)))
    built = stored.build({"ridge__alpha": 0.1})
    assert repr(built) == repr(pipeline.set_params(ridge__alpha=0.1, ridge__random_state=0))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"estimator": None}, "Name the estimator"),
        ({"estimator": "subprocess.Popen"}, "not an estimator of scikit-learn"),
        ({"estimator": "sklearn.utils.shuffle"}, "not an estimator of scikit-learn"),
        ({"estimator": "sklearn.tree.DecisionTreeClasifier"}, "mean 'DecisionTreeClassifier'"),
        ({"estimator": MinMaxScaler()}, "predicts nothing"),
        ({"estimator": "sklearn.pipeline.Pipeline"}, "Build it in Python"),
        ({"estimator": SVC(kernel=len), "space": {"C": [1, 2]}}, "can't be stored"),
        ({"space": {}}, "needs 1 to 50 parameters"),
        ({"space": {"max_dept": [1, 2]}}, "mean 'max_depth'"),
        ({"space": {"max_depth": 3}}, r"goes under \[fixed\]"),
        ({"space": {"max_depth": {"low": 5, "high": 2}}}, "less than high"),
        ({"space": {"max_depth": {"low": 1, "hihg": 2}}}, "mean 'high'"),
        ({"space": {"max_depth": {"low": 1.0, "high": 5.0}}}, "must be an int"),
        ({"space": {"ccp_alpha": {"low": 0, "high": 1.0, "scale": "log"}}}, "can't start at 0"),
        ({"space": {"criterion": ["gini", "entropi"]}}, "entropi"),
        (
            {"estimator": "XGBClassifier", "space": {"subsample": {"low": 0.5, "high": 2}}},
            "subsample",
        ),
        ({"estimator": "sklearn.naive_bayes.MultinomialNB", "space": {"alpha": [1]}}, "Negative"),
        ({"metric": "mse"}, "from accuracy, balanced_accuracy, macro_f1"),
        ({"target": "size"}, "name a regressor"),
        ({"estimator": "sklearn.tree.DecisionTreeRegressor"}, "holds text"),
        ({"train_size": 10}, "5 folds need 20"),
    ],
)
def test_bad_input_is_refused_with_its_cause(frame, given, message):
    with pytest.raises(vmlbench.UsageError, match=message):
        searched(frame, **given)
