"""Tasks with a metric of their own, through real runs."""

import math
import re
from dataclasses import replace
from statistics import fmean, median

import pytest
from sklearn.metrics import f1_score, log_loss, r2_score

import vmlbench
from tests.conftest import ROOT
from tests.server import text_of
from vmlbench.errors import UsageError
from vmlbench.learning.answers import Integer, Label, Number, Probabilities
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Outcome
from vmlbench.methods.ape import APE
from vmlbench.methods.controls import Constant, Sklearn
from vmlbench.methods.gepa import GEPA
from vmlbench.methods.icl import ICL
from vmlbench.methods.supervised import SupervisedMethod
from vmlbench.methods.trace import Trace
from vmlbench.methods.vml import VML
from vmlbench.own.layout import plain_suite
from vmlbench.registry import Registry
from vmlbench.suite import Arm
from vmlbench.task import ACCURACY, MSE, Metric, Task

TRAIN, TEST = range(101, 113), (201, 202, 203, 290)


def mean_absolute_error(targets, predictions):
    return fmean(abs(y - y_hat) for y, y_hat in zip(targets, predictions, strict=True))


BARE = Metric("test_mae", "MAE", is_loss=True)
MAE = Metric("test_mae", "MAE", is_loss=True, compute=mean_absolute_error)
R2 = Metric("test_r2", "R²", is_loss=False, compute=r2_score, percent=False)


class Scoring(Number, frozen=True):
    def score(self, targets, predictions):
        return mean_absolute_error(targets, predictions)


class Declaring(Scoring, frozen=True):
    metric = BARE


class Whole(Integer, frozen=True):
    metric = BARE
    score = Scoring.score


class Naming(Number, frozen=True):
    metric = BARE


class Rooted(Number, frozen=True):
    metric = replace(MSE, name="test_rmse", title="RMSE")

    def score(self, targets, predictions):
        return math.sqrt(super().score(targets, predictions))


def task_of(metric, answer=None):
    """The target is the input."""

    def load(seed, data_dir):
        train, test = (
            [Example(f"#{x}", x, (x,), "far" if x > 202 else "") for x in xs]
            for xs in (TRAIN, TEST)
        )
        return Dataset(answer or Number(), train, test)

    return Task("same", metric, load)


def suite_of(task, *methods, seeds=1):
    return plain_suite("own", "", [Arm(task, method, seeds) for method in methods])


def last_input(body):
    return int(re.findall(r"#(\d+)", text_of(body["messages"][0]))[-1])


def off_by_model(body):
    """The model `m3` is off by 3, and `mute` never answers."""
    if body["model"] == "mute":
        return "I can't say."
    return f"Output: {last_input(body) + int(body['model'][1:])}"


@pytest.fixture
def play(server, run):
    def run_models(suite, *names, **options):
        server.respond = off_by_model
        return run(suite, model=[f"openai:{name}@{server.url}" for name in names], **options)

    return run_models


@pytest.mark.parametrize(
    ("metric", "answer", "shown"),
    [
        (MAE, Number(), "3.00"),
        (MAE, Integer(), "3.00"),
        (BARE, Declaring(), "3.00"),
        (BARE, Scoring(), "3.00"),
        (BARE, Whole(), "3.00"),
        (MSE, Declaring(), "9.00"),
        (Rooted.metric, Rooted(), "3.00"),
        (Metric("test_mse", "Error", True), Number(), "9.00"),
        (replace(MSE, name="test_mse_far"), Number(), "9.00"),
        (R2, Number(), "0.994"),
    ],
)
def test_a_score_is_shown_and_a_model_that_never_answers_fails(play, metric, answer, shown):
    (table,) = play(suite_of(task_of(metric, answer), ICL()), "m3", "mute").tables
    assert metric.title in table.title
    assert [[cell.text for cell in row[2:]] for row in table.rows] == [[shown] * 2, ["failed"] * 2]


@pytest.mark.parametrize(
    ("metric", "answer"),
    [
        (BARE, Number()),
        (BARE, Naming()),
        (replace(MSE, name="test_mae"), Number()),
        (replace(MAE, compute=lambda targets: 0), Number()),
    ],
)
def test_a_metric_that_cannot_be_computed_is_refused_before_any_call(run, server, metric, answer):
    with pytest.raises(UsageError, match=r"test_mae.*compute"):
        run(suite_of(task_of(metric, answer), VML()))
    assert not server.requests


def test_a_method_may_compute_the_metric_itself(run):
    class Own(SupervisedMethod, frozen=True):
        name = "own"

        async def run(self, context):
            return Outcome({"test_mae": len(self.reduced(context.data).test)})

    assert run(suite_of(task_of(BARE), Own())).tables[0].rows[0][2].text == "4.00"


def test_compare_export_and_the_site_use_the_tasks_metric(play, results, tmp_path, monkeypatch):
    suite, installed = suite_of(task_of(MAE), ICL(), seeds=3), Registry.installed

    def with_suite(*folder):
        registry = installed(*folder)
        registry.suites["own"], registry.tasks["same"] = suite, suite.arms[0].task
        return registry

    play(suite, "m3", "m500", "mute")
    monkeypatch.setattr(Registry, "installed", with_suite)
    *_, differences, ranks, _answers = vmlbench.compare(results)
    assert [row[0].text.partition("@")[0] for row in ranks.rows] == [
        f"openai:{name}" for name in ("m3", "m500", "mute")
    ]
    assert [(row[1].text, row[-1].text) for row in differences.rows[:2]] == [
        ("−497", "better"),
        ("–", "better"),
    ]
    rows = [row for row in vmlbench.export(results) if row["metric"] == "test_mae"]
    exported = {(row["status"], row["value"]) for row in rows}
    assert exported == {("complete", 3), ("complete", 500), ("failed", fmean(TEST) - fmean(TRAIN))}
    vmlbench.report(results, tmp_path / "out")
    scores = re.findall(r'"MAE","(.*?)"', (tmp_path / "out/site/list.js").read_text("utf-8"))
    assert set(scores) == {"3.000", "500.000", "failed"}
    assert not any(check.faults or check.unchecked for check in vmlbench.verify(results))


RULES = ("RULE-mute", "RULE-900", "RULE-500")  # The training mean is far nearer than either.


@pytest.mark.parametrize("metric", [MSE, MAE, R2], ids=lambda metric: metric.title)
@pytest.mark.parametrize(
    "method",
    [
        VML(steps=1, batch_size=2, holdout=3, candidates=3),
        APE(batch_size=4, ranking="training_score"),
        GEPA(budget=60, holdout=3),
    ],
    ids=lambda method: method.name,
)
def test_a_description_that_silences_the_learner_is_never_chosen(run, server, metric, method):
    rules = iter(RULES)

    def respond(body):
        if body["model"] == "writer":
            rule = next(rules, RULES[0])
            return {"vml": f"New Model Descriptions: {rule}", "ape": rule}.get(
                method.name, f"```\n{rule}\n```"
            )
        offset = re.search(r"RULE-(\d+)", text_of(body["messages"][0]))
        return f"Output: {last_input(body) + int(offset[1])}" if offset else "I can't say."

    server.respond = respond
    suite = suite_of(task_of(metric), method)
    (done,) = run(suite, optimizer=f"openai:writer@{server.url}").runs
    assert Trace.read(done.details()).description == "RULE-500"
    assert done.result.metrics[metric.name] == metric.compute(TEST, [x + 500 for x in TEST])


def test_an_old_run_in_which_silence_won_still_verifies():
    (check,) = vmlbench.verify(ROOT / "tests/release_0_1/results_with_silence")
    assert check.status == "verified"


def test_training_hears_and_stores_the_tasks_metric(run, server):
    def respond(body):
        if body["model"] == "writer":
            return "New Model Descriptions: Add three."
        return f"Output: {last_input(body) + 3}"

    server.respond = respond
    suite = suite_of(task_of(MAE), VML(steps=1, loss_feedback=True))
    (done,) = run(suite, optimizer=f"openai:writer@{server.url}").runs
    assert done.result.metrics["train_mae"] == 3
    (update,) = (body for body in server.requests if body["model"] == "writer")
    assert re.search(r"MAE.*3\.0000", text_of(update["messages"][-1]))


def test_the_controls_follow_the_tasks_metric(run):
    runs = run(suite_of(task_of(MAE), Constant(), Sklearn())).runs
    scores = {each.manifest.method: each.result.metrics["test_mae"] for each in runs}
    assert scores["constant"] == mean_absolute_error(TEST, [median(TEST)] * 4)
    assert scores["sklearn"] > 80


@pytest.mark.parametrize(
    ("answer", "targets", "compute", "expected"),
    [
        (Label(), [0, 1, 1, 0], f1_score, 0.8),
        (Probabilities(), [[1, 0], [0, 1], [0, 1], [1, 0]], log_loss, math.log(2) / 4),
    ],
)
def test_a_librarys_metric_gets_no_missing_answer(answer, targets, compute, expected):
    examples = [Example("", y) for y in targets]
    metric = Metric("test_own", "Own", is_loss=True, compute=compute)
    data = Task("own", metric, lambda *_: Dataset(answer, examples, examples)).load(0, None)
    assert data.score(examples, [None, *targets[1:]]) == pytest.approx(expected)


def test_a_metric_is_no_part_of_the_datas_digests():
    digests = [task_of(metric).load(0, None).digests for metric in (MSE, MAE, ACCURACY)]
    assert digests[0] == digests[1] == digests[2]
