"""A stored run is reused if, and only if, it did what is asked for now."""

from dataclasses import replace
from statistics import fmean, median
from typing import Annotated

import pytest

import vmlbench
from vmlbench import (
    ACCURACY,
    ICL,
    VML,
    Arm,
    Dataset,
    Earlier,
    Example,
    Integer,
    Label,
    Metric,
    Task,
    plain_suite,
)
from vmlbench.analysis.board import Board
from vmlbench.registry import Registry
from vmlbench.runner.verification import Checker
from vmlbench.store.runs import load_runs
from vmlbench.support.sync import wait_for
from vmlbench_suites.vml.tasks.regression import LINEAR

CALLS = 3


class Mine(ICL, frozen=True):
    name = "mine"
    test_size: int = CALLS


class NewDefault(Mine, frozen=True):
    learner_tokens: int = 99


class NewVersion(Mine, frozen=True):
    version = 2


class NewSetting(Mine, frozen=True):
    weight: Annotated[float, Earlier(1)] = 2


class UndeclaredSetting(Mine, frozen=True):
    weight: float = 2


@pytest.fixture
def run_arm(run):
    def start(method, task=LINEAR, seeds=1, **options):
        return run(plain_suite("own", "", [Arm(task, method, seeds)]), **options)

    return start


def check(folder, kind):
    registry = Registry.installed()
    registry.methods[kind.name] = kind
    return wait_for(Checker(registry, None).check(folder))


def cells(results, arm):
    board = Board(load_runs(results), [arm])
    return {
        entrant.label.partition(" ")[2]: len(board.scores(arm, entrant).runs)
        for entrant in board.entrants([arm])
    }


@pytest.mark.parametrize(
    ("changed", "label"),
    [
        (NewDefault(), "[learner_tokens=1024]"),
        (NewVersion(), "[older=version 1]"),
        (NewSetting(), "[weight=1.0]"),
        (UndeclaredSetting(), "[weight=null]"),
    ],
)
def test_a_changed_method_gets_a_new_run_and_a_cell_of_its_own(changed, label, run_arm, results):
    (old,) = run_arm(Mine()).runs
    assert cells(results, Arm(LINEAR, changed)) == {label: 1}
    new = run_arm(changed, seeds=2)
    assert new.calls == 2 * CALLS
    assert cells(results, Arm(LINEAR, changed)) == {label: 1, "": 2}
    assert check(old.folder, type(changed)).status == "verified"


def test_a_default_that_is_spelt_out_is_the_same_run(run_arm):
    run_arm(NewDefault())
    assert run_arm(Mine(learner_tokens=99)).calls == 0


def test_a_new_setting_at_its_earlier_value_bills_nothing_and_shares_the_cell(run_arm, results):
    (old,) = run_arm(Mine()).runs
    assert run_arm(Mine(), seeds=2, max_calls=CALLS + 1).calls == 1
    new = run_arm(NewSetting(weight=1), seeds=3)
    assert (new.calls, new.runs[0].id) == (2 * CALLS - 1, old.id)
    assert cells(results, Arm(LINEAR, NewSetting(weight=1))) == {"": 3}
    assert len(load_runs(results)) == 3


def parity(answer, **more):
    examples = [Example(str(n), n % 2) for n in range(8)]
    data = Dataset(answer, examples[:4], examples[4:], **more)
    return Task("parity", ACCURACY, lambda seed, data_dir: data)


@pytest.mark.parametrize("other", [parity(Integer()), parity(Label((0, 1)), columns=["n"])])
def test_a_task_that_is_posed_otherwise_is_another_run(other, run_arm, results):
    run_arm(Mine(), parity(Label((0, 1))), seeds=2)
    assert run_arm(Mine(), other).calls >= CALLS
    assert sorted(cells(results, Arm(other, Mine())).values()) == [1, 2]


def test_the_metric_counts_by_its_name_and_by_what_it_computes(run_arm):
    def scored(name, middle):
        def compute(targets, predictions):
            return middle([abs(y - y_hat) for y, y_hat in zip(targets, predictions, strict=True)])

        return replace(LINEAR, metric=Metric(name, "Error", is_loss=True, compute=compute))

    tasks = [LINEAR, scored("mae", fmean), scored("mae", median), scored("mae", fmean)]
    assert [run_arm(Mine(), task).calls for task in tasks] == [CALLS, CALLS, CALLS, 0]


def test_a_replay_that_differs_fails_unless_the_method_says_that_it_changed(run_arm):
    class Edited(Mine, frozen=True):
        def reduced(self, data):
            return super().reduced(replace(data, train=data.train[:1]))

    class Declared(Edited, frozen=True):
        version = 2

    class Unbuildable(Mine, frozen=True):
        @classmethod
        def with_settings(cls, settings):
            raise vmlbench.UsageError("Its function is not here.")

    (old,) = run_arm(Mine()).runs
    assert check(old.folder, Edited).status == "failed"
    for kind, cause in ((Declared, "version 1"), (Unbuildable, "function is not here")):
        found = check(old.folder, kind)
        assert (found.status, cause in found.unchecked) == ("in part", True)


def test_an_estimator_takes_a_runs_settings_whatever_todays_defaults(run, write, spec, results):
    path = write([["Area", "Price"], *([n, 3 * n + 4] for n in range(1, 16))])
    run(path, target="Price", method="vml", seeds=1, settings={"steps": 1})
    field = VML.model_fields["learner_tokens"]
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(field, "default", 99)
            VML.model_rebuild(force=True)
            assert VML().learner_tokens == 99
            regressor = vmlbench.VMLRegressor.from_run("vml-s0", spec, results)
    finally:
        VML.model_rebuild(force=True)
    assert regressor.settings == {"steps": 1, "learner_tokens": 1024}
