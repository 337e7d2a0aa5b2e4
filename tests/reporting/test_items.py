"""Intervals that cover the test items as well as the seeds."""

import math
from random import Random
from statistics import stdev

import pytest
from scipy import stats
from sklearn.metrics import f1_score

import vmlbench
from tests.conftest import ROOT
from tests.reporting.made_up import erring, store_predicted, titled
from vmlbench import ICL, Arm, Dataset, Example, Label, Metric, Task, plain_suite
from vmlbench.analysis.chance import Chance
from vmlbench.analysis.items import Items, items_of
from vmlbench.own.stored import registry_for
from vmlbench.store.runs import load_runs
from vmlbench.task import accuracy
from vmlbench_suites.vml.tasks.plane import CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR

RING = Arm(CIRCLES, ICL())


@pytest.fixture
def difference(results):
    def row(arm, first, second):
        store_predicted(arm, first, results, "a")
        store_predicted(arm, second, results, "b")
        tables = vmlbench.compare(results, suite=plain_suite("own", "", [arm]))
        (cells,) = titled(tables, "Differences").rows
        return [*(cell.text for cell in cells[1:]), cells[-1].detail]

    return row


def test_one_item_of_difference_is_no_verdict_however_often_it_is_repeated(difference):
    row = difference(RING, [erring(CIRCLES, 3)] * 10, [erring(CIRCLES, 4)] * 10)
    assert row[:4] == ["+5.0%", "−13.1% to +23.1%", "10", "20"]
    assert row[-2:] == ["can't tell", "more test items would help"]


@pytest.mark.parametrize("more", range(1, 10))
def test_deterministic_models_get_the_verdict_of_mcnemars_exact_test(difference, more):
    row = difference(RING, [erring(CIRCLES, 8)] * 3, [erring(CIRCLES, 8 + more)] * 3)
    assert row[-2] == ("better" if stats.binomtest(more, more).pvalue < 0.05 else "can't tell")


def test_seeds_that_differ_on_every_item_alike_call_for_more_seeds(difference):
    sides = ([erring(LINEAR, size) for size in sizes] for sizes in ([1, 5, 1], [3, 2, 4]))
    assert difference(Arm(LINEAR, ICL()), *sides)[-2:] == ["can't tell", "more seeds would help"]


def test_a_ratio_that_one_item_makes_is_no_verdict(difference):
    good = erring(LINEAR, 1)
    row = difference(Arm(LINEAR, ICL()), [good] * 5, [[good[0] + 100, *good[1:]]] * 5)
    assert (row[0], row[-2]) == ("×0.00391", "can't tell")


def test_a_difference_of_shares_stays_within_100_points(difference):
    row = difference(RING, [erring(CIRCLES, 0)] * 3, [erring(CIRCLES, 20)] * 3)
    assert row[1] == "+85.2% to +100.0%"


def test_a_metric_that_is_no_mean_sees_that_its_gain_rests_on_a_rare_class(difference):
    def macro_f1(targets, predictions):
        return f1_score(targets, predictions, average="macro")

    rows = [Example(str(n), int(n < 2)) for n in range(40)]
    metric = Metric("test_f1", "F1", is_loss=False, compute=macro_f1)
    arm = Arm(Task("rare", metric, lambda *_: Dataset(Label((0, 1)), rows, rows)), ICL())
    row = difference(arm, [erring(arm.task, 0)] * 3, [erring(arm.task, 1)] * 3)
    assert (row[0], row[3], row[-2]) == ("+17.3%", "40", "can't tell")


@pytest.mark.parametrize("count", [30, 1000])
def test_the_items_error_of_a_mean_is_the_usual_standard_error(count):
    random = Random(0)
    right = [random.random() < 0.7 for _ in range(count)]
    without = Items.of(range(count), [True] * count, right, accuracy).without
    jackknife = stdev(without) * (len(without) - 1) / math.sqrt(len(without))
    assert jackknife == pytest.approx(stdev(right) / math.sqrt(count), rel=0.15)


def test_luck_that_differs_by_seed_and_item_is_counted_once():
    random = Random(0)
    gains = [[random.gauss() for _ in range(200)] for _ in range(50)]
    pulls = [{item: gain / 200 for item, gain in enumerate(row)} for row in gains]
    chance = Chance.of([sum(row) / 200 for row in gains], pulls, 200)
    assert chance.reach() == pytest.approx(2 / math.sqrt(200 * 50), rel=0.2)
    assert chance.remedy == "more seeds or test items would help"


@pytest.mark.parametrize("folder", ["tests/release_0_1/results", "tests/release_0_1/real"])
def test_runs_of_the_first_release_give_their_items(folder):
    tasks, counts = registry_for(ROOT / folder).tasks, []
    for run in load_runs(ROOT / folder):
        task = tasks.get(run.manifest.task)
        if task and run.complete and (items := items_of(run, task, task.metric.name)):
            counts.append((items.count, len(run.details()["test"])))
    assert len(counts) >= 3
    assert all(found == stored for found, stored in counts)
