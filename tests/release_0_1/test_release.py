"""The results, plugins and programs of release 0.1.0 go on working."""

import json
import shutil
from pathlib import Path

import pytest

import vmlbench
from tests.core.test_docs import run_examples
from tests.own.test_plugins import imported_from, install
from tests.reporting.made_up import contents
from vmlbench import ACCURACY, ICL, VML, Arm, Dataset, Example, Integer, Label, Task, plain_suite
from vmlbench.analysis.board import Board
from vmlbench.hpo import llm
from vmlbench.own.stored import registry_for
from vmlbench.parsing import UnreadableError
from vmlbench.runner.verification import Checker
from vmlbench.store.runs import load_runs, open_run
from vmlbench.support.sync import wait_for
from vmlbench_suites.vml.tasks.regression import LINEAR

HERE = Path(__file__).parent
SHORT = {"task": "linear", "method": "vml", "settings": {"steps": 2, "test_size": 4}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return install(HERE / "plugin", tmp_path_factory.mktemp("site"))


@pytest.fixture
def plugin(site):
    with imported_from(site):
        yield


@pytest.fixture
def old(results):
    return shutil.copytree(HERE / "results", results)


@pytest.fixture
def resume(run, old, spec, server, tmp_path):
    """Run on the old folder with the templates of a run in it, and check the dry run's count."""
    (tmp_path / "models.toml").write_text(f'[player]\nspec = "{spec}"\ndeployment = "stand-in"')

    def start(suite, like, **options):
        prompts = tmp_path / like
        prompts.mkdir(exist_ok=True)
        for name, text in open_run(min(old.glob(f"{like}-*"))).manifest.templates.items():
            (prompts / f"{name}.j2").write_text(text, encoding="utf-8")
        options |= {"model": "player", "models_file": tmp_path / "models.toml", "prompts": prompts}
        counted = sum(row.calls for row in run(suite, dry_run=True, **options).estimates)
        summary = run(suite, **options)
        assert (summary.complete, summary.calls) == (True, counted), summary.reason
        return summary

    return start


def statuses(results):
    return {
        check.folder.name.rpartition("-")[0]: check.status for check in vmlbench.verify(results)
    }


def test_real_runs_open_verify_and_make_a_report(tmp_path):
    assert {check.status for check in vmlbench.verify(HERE / "real")} == {"verified"}
    tables = vmlbench.report(HERE / "real", tmp_path, tables_only=True)
    runs = load_runs(HERE / "real")
    assert {run.id for run in runs if run.model} <= {run for table in tables for run in table.runs}
    assert all(vmlbench.show(str(run.folder)).count("\n") > 10 for run in runs)


@pytest.mark.usefixtures("plugin")
def test_a_whole_folder_verifies_and_is_not_rewritten(old, tmp_path):
    found = statuses(old)
    assert {name: status for name, status in found.items() if status != "verified"} == {
        "branin-llm-s1": "not complete",
        "linear-vml-s1": "not complete",
        "parity-icl-s0": "in part",  # Its task was never installed.
    }
    assert vmlbench.report(old, tmp_path / "reports", suite="price-eadb00ab", tables_only=True)
    assert contents(old) == contents(HERE / "results")


def test_a_run_verifies_after_its_defaults_have_changed(old):
    class Changed(VML, frozen=True):
        steps: int = 2
        history: int = 0

    registry = registry_for(old)
    registry.methods["vml"] = Changed
    check = wait_for(Checker(registry, None).check(min(old.glob("linear-vml-s0-*"))))
    assert check.status == "verified"


def test_paid_runs_are_reused_and_share_a_cell_with_new_seeds(resume, old):
    complete = min(old.glob("linear-vml-s0-*"))
    assert resume("llms", "linear-vml", seeds=1, **SHORT).calls == 0
    assert resume("llms", "linear-vml", seeds=3, **SHORT).calls == (26 - 15) + 26
    assert contents(complete) == contents(HERE / "results" / complete.name)
    arm = Arm(LINEAR, VML())
    board = Board(load_runs(old), [arm])
    (entrant,) = board.entrants([arm])
    assert [run.manifest.format for run in board.scores(arm, entrant).runs] == [1, 1, 2]
    assert resume("llms", "linear-vml", seeds=1, curves=True, **SHORT).calls == 2 * 4
    assert {statuses(old)[f"linear-vml-s{seed}"] for seed in range(3)} == {"verified"}


def test_a_search_goes_on_though_its_failures_are_now_worded_otherwise(
    resume, old, server, monkeypatch
):
    def reworded(*given):
        try:
            return read_proposal(*given)
        except UnreadableError as error:
            raise UnreadableError("that is no good", error.kind) from None

    read_proposal = llm.read_proposal
    monkeypatch.setattr(llm, "read_proposal", reworded)
    server.respond = lambda body: json.dumps({"x1": len(body["messages"]) % 9, "x2": 1})
    assert resume("search", "branin-llm", seeds=1).calls == 0
    assert 0 < resume("search", "branin-llm", seeds=2).calls < 6
    assert {statuses(old)[f"branin-llm-s{seed}"] for seed in range(2)} == {"verified"}


def test_a_run_in_which_silence_won_verifies_after_it_is_rescored(run, results, server, tmp_path):
    shutil.copytree(HERE / "results_with_silence", results)
    (stored,) = load_runs(results)
    manifest = stored.manifest
    for name, text in manifest.templates.items():
        (tmp_path / f"{name}.j2").write_text(text, encoding="utf-8")
    deployment = manifest.models["learner"].identity["deployment"]
    models = f'[old]\nspec = "openai:stand-in@{server.url}"\ndeployment = "{deployment}"'
    (tmp_path / "models.toml").write_text(models, encoding="utf-8")
    options = {"model": "old", "models_file": tmp_path / "models.toml", "prompts": tmp_path}
    suite = plain_suite("old", "", [Arm(LINEAR, VML.restore(manifest.settings), seeds=1)])
    assert vmlbench.ask(stored.id, "Why?", results=results, **options)
    (rescored,) = run(suite, rescore=True, **options).runs
    assert (rescored.id, rescored.complete) == (stored.id, True)
    assert rescored.result.metrics != stored.result.metrics
    assert statuses(results) == {"linear-vml-s0": "verified"}


def test_a_tables_runs_are_reused(resume, old):
    table = HERE.parents[1] / "examples" / "prices.csv"
    options = {"target": "Price", "seeds": 1, "method": "icl"}
    assert resume(table, "price-eadb00ab-icl", **options).calls == 0


def test_another_kind_of_answer_takes_no_old_run(resume, server):
    def parity(answer):
        examples = [Example(str(n), n % 2) for n in range(8)]
        task = Task("parity", ACCURACY, lambda *_: Dataset(answer, examples[:4], examples[4:]))
        return plain_suite("parity", "", [Arm(task, ICL(), seeds=1)])

    assert resume(parity(Label((0, 1))), "parity-icl").calls == 0
    assert resume(parity(Integer()), "parity-icl").calls == 4


@pytest.mark.usefixtures("plugin")
def test_the_plugin_runs_and_finds_its_old_runs(resume, run, server):
    assert resume("example", "fahrenheit-neighbours", method="neighbours").calls == 0
    summary = run("example", model=f"lmstudio:player@{server.url}", seeds=1)
    assert [each.complete for each in summary.runs] == [True] * 3


@pytest.mark.parametrize("page", sorted((HERE / "docs").iterdir()), ids=lambda page: page.name)
def test_the_manuals_examples_run(page, cli, spec, tmp_path, monkeypatch):
    shutil.copytree(HERE / "quickstart", tmp_path / "results")  # Its README shows this run.
    run_examples(page, cli, spec, tmp_path, monkeypatch)
