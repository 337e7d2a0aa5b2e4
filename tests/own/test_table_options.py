"""A data frame, a test file and a metric, from the command to the report."""

import sys

import pandas
import pytest
from sklearn.metrics import f1_score, mean_absolute_error, r2_score

import vmlbench
from vmlbench.errors import UsageError
from vmlbench.methods.controls import Constant
from vmlbench.own.request import read_request
from vmlbench.registry import Registry

FLATS = pandas.DataFrame({"Area": range(1, 21), "Price": [n * n + 0.5 for n in range(20)]})
MOODS = pandas.DataFrame({"Text": [f"day {n}" for n in range(20)], "Mood": [*"aabc"] * 5})


def scores(summary):
    return [row[2].text for row in summary.tables[0].rows]


def test_data_frames_are_scored_by_each_metric_as_a_task_of_its_own(run, server, results, tmp_path):
    server.respond = lambda body: "Output: 100"
    options = {"target": "Price", "test": FLATS[15:], "method": ["icl", "constant"], "seeds": 1}
    by_mae, by_r2 = (run(FLATS[:15], metric=metric, **options) for metric in ("MAE", "R²"))
    errors = (mean_absolute_error(FLATS.Price[15:], [y] * 5) for y in (100, 289.5))
    assert scores(by_mae) == [f"{error:.1f}" for error in errors]
    assert scores(by_r2) == [f"{r2_score(FLATS.Price[15:], [100] * 5):.3f}", "0.000"]
    assert [check.status for check in vmlbench.verify(results)] == ["verified"] * 4
    vmlbench.report(results, tmp_path / "out", tables_only=True)
    for stem, title in (("price-mae", "(MAE ↓)"), ("price-r2", "(R² ↑)")):
        (page,) = (tmp_path / "out").rglob(f"{stem}-*/tables.md")
        assert f"{title} price in the data frame" in page.read_text(encoding="utf-8")
    plain, by_mse = (run(FLATS[:15], metric=metric, **options) for metric in (None, "mse"))
    assert (plain.calls, by_mse.calls) == (5, 0)


def test_a_test_file_and_a_metric_on_the_command_line_and_in_a_suite(cli, write, spec, server):
    write(MOODS[:12].to_csv(index=False), "train.csv")
    write(MOODS[12:].to_csv(index=False), "test.csv")
    server.respond = lambda body: "I can't say."
    options = ("--model", spec, "--seeds", 1, "--method", "icl", "--method", "constant")
    table = ("train.csv", "--target", "Mood", "--test", "test.csv", "--metric", "macro-F1")
    ran = cli("run", *table, *options)
    floor = f1_score(MOODS.Mood[12:], ["a"] * 8, average="macro")
    assert [text in ran.out for text in ("Macro-F1 ↑", " 0%", f"{floor:.1%}")] == [True] * 3
    server.requests.clear()
    task = '{table = "train.csv", target = "Mood", test = "test.csv", metric = "f1_macro"}'
    suite = write(f'methods = ["icl", "constant"]\ntasks = [{task}]', "mine.toml")
    assert (cli("run", suite, *options).code, server.requests) == (0, [])


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FLATS, {}, 'a data frame with target="COLUMN"'),
        ("llms", {"metric": "mae"}, "--metric goes with a table and --target"),
        (FLATS, {"target": "Prize"}, "the data frame: Unknown column 'Prize'"),
        (FLATS, {"target": "Price", "metric": "rmse"}, "There are mse, mae, r2"),
        (FLATS, {"target": "Price", "metric": "macro_f1"}, "is for classes, and 'Price' holds"),
        (MOODS, {"target": "Mood", "metric": "mae"}, "choose a metric for them"),
        (FLATS.to_numpy(), {"target": "Price"}, "a `datasets` name or a data frame"),
    ],
)
def test_a_mistake_is_named(frame, options, message, run):
    with pytest.raises(UsageError, match=message):
        run(frame, **options)


@pytest.mark.parametrize(
    ("wanted", "target", "start"),
    [(FLATS, "Price", "gepa is not"), ("llms", None, "no runs of gepa in llms.*run it in beyond")],
)
def test_a_method_whose_extra_is_missing_gets_its_install_command(
    wanted, target, start, run, monkeypatch
):
    monkeypatch.setitem(sys.modules, "gepa", None)
    with pytest.raises(UsageError, match=rf'{start}.*pip install "\.\[gepa\]"'):
        run(wanted, target=target, method="gepa")


def test_a_methods_own_setting_named_metric_reaches_it(tmp_path):
    class Nearest(Constant, frozen=True):
        name = "nearest"
        metric: str = "euclidean"

    options, registry = {"target": "Price", "metric": "mae"}, Registry(methods={"nearest": Nearest})
    asked = read_request([FLATS], registry, options, {"metric": "cosine"}, ["nearest"], tmp_path)
    ((arm,),) = (suite.arms for suite in asked.suites)
    assert (arm.method.metric, arm.task.metric.title) == ("cosine", "MAE")
