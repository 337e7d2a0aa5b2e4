import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

import vmlbench
from tests.reporting.made_up import contents, runs_of, store, texts, titled
from vmlbench.errors import UsageError
from vmlbench.registry import Registry
from vmlbench.reporting.folder import INVENTORY, Folder, Output
from vmlbench.store.files import write_json
from vmlbench_suites.vml import published


def arm_of(suite, task, method="vml"):
    arms = Registry.installed().suites[suite].arms
    return next(arm for arm in arms if (arm.task.name, arm.method.name) == (task, method))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "reports"


@pytest.fixture
def tables_of(results, out):
    return lambda *suites: vmlbench.report(results, out, suite=suites, tables_only=True)


def test_the_papers_own_runs_print_its_table_3(shared, results, tables_of):
    for (language, task), rows in published.LLMS.items():
        arm = arm_of({"English": "llms", "Chinese": "chinese"}[language], task)
        for model, values in rows.items():
            store(runs_of(arm, values, model), results)
    paper = (shared / "seeds/vml-paper.txt").read_text(encoding="utf-8")
    head, *lines = re.search(r"^Model\tRun 1.*?(?=\n\n)", paper, re.M | re.S)[0].splitlines()
    expected = {}
    for line in lines:
        if "\t" in line:
            expected[next(reversed(expected))].append(line.split("\t"))
        else:
            expected[line.replace(r"$\downarrow$", "↓").replace(r"$\uparrow$", "↑")] = []
    tables = tables_of("llms", "chinese")
    ours = {s.title: [row for row in s.rows if row[1].runs] for t in tables for s in t.sections}
    assert {tuple(table.columns) for table in tables} == {tuple(head.split("\t"))}
    assert {
        title: [[cell.text for cell in row] for row in rows] for title, rows in ours.items()
    } == {title: sorted(rows) for title, rows in expected.items()}
    red = [cell.text for cell in ours["(MSE ↓) Reg-Linear (English)"][2] if cell.red]
    assert red == ["1.394", "4.082"]


def test_one_table_1_holds_every_model_above_the_published(results, tables_of):
    vml, icl = (arm_of("vml-vs-icl", "linear", method) for method in ("vml", "icl"))
    store(runs_of(vml, [0.00037] * 5, "a") + runs_of(icl, [2] * 5, "a"), results)
    store(runs_of(vml, [0.00387] * 5, "b", {"epochs": 1}), results)
    (table,) = tables_of("vml-vs-icl")
    assert [row[:3] for row in texts(table)] == [
        ["a", "ICL", "2.00"],
        ["a", "VML", "0.00037"],
        ["b", "ICL", "–"],
        ["b [epochs=1]", "VML", "0.00387"],
        ["No LLM", "Constant (control)", "–"],
        ["No LLM", "SVM (control)", "–"],
        ["Llama-3-70B (published)", "ICL", "0.38"],
        ["Llama-3-70B (published)", "VML", "0.12"],
    ]
    assert [cell.text for row in table.rows for cell in row if cell.bold] == ["0.00037"]
    assert "2406.04344" in table.notes[-1]


def test_the_named_commands_fill_the_missing_cells(cli, run, results, out):
    run("chinese", task="linear", method="vml", seeds=1, settings={"steps": 1})

    def table():
        return vmlbench.report(results, out, suite="chinese", seeds=1, tables_only=True)[0]

    def dashes():
        return sum(row.count("–") for row in texts(table()))

    assert dashes()
    for command in table().commands:
        assert cli(*shlex.split(command)[1:]).code == 0
    assert (dashes(), table().commands) == (0, [])


def test_a_published_best_of_five_is_not_passed_off_as_another(results, out):
    store(runs_of(arm_of("dimensions", "blobs-2d"), [0.5] * 3), results)
    table = vmlbench.report(results, out, suite="dimensions", seeds=3, tables_only=True)[0]
    assert ["Llama-3-70B (published)", "VML, Best@5", "100%"] in [row[:3] for row in texts(table)]


def test_runs_that_no_table_counts_are_named(results, tables_of):
    arm = arm_of("llms", "polynomial")
    store(runs_of(arm, [1] * 7) + runs_of(arm, [1], "other", status="incomplete"), results)
    rows = sorted(texts(titled(tables_of(), "Runs left out")))
    assert [(why.split()[0], count) for why, count in rows] == [
        ("Beyond", "2"),
        ("Incomplete.", "1"),
    ]


def test_another_process_writes_the_same_bytes(made, reported, out):
    command = [sys.executable, "-m", "vmlbench", "report", "--results", made, "--out", out]
    environment = {**os.environ, "PYTHONHASHSEED": "1", "LC_ALL": "C", "TZ": "Asia/Tokyo"}
    done = subprocess.run(
        command, cwd=made.parent, env=environment, capture_output=True, check=True
    )
    assert contents(out) == contents(reported)
    assert {path.rpartition(".")[2] for path in contents(out)} >= {"csv", "tex", "md", "svg", "pdf"}
    assert b"\x1b" not in done.stdout


def test_results_from_two_machines_report_as_one(cli, made, reported, results):
    for number, folder in enumerate(sorted(made.glob("[!.]*"))):
        for place in ["", "laptop/results"] if number == 0 else ["laptop/results" * (number % 2)]:
            shutil.copytree(folder, results / place / folder.name)
    assert cli("report", "--check", "--out", reported).code == 0


def test_a_changed_result_makes_the_report_stale_and_its_old_files_go(cli, copied, reported, out):
    shutil.copytree(reported, out)
    assert cli("report", "--check").code == 0
    (notes := out / "suites/quickstart/notes.txt").write_text("mine", encoding="utf-8")
    for folder in [*copied.glob("names-*"), *copied.glob("branin-*")]:
        shutil.rmtree(folder)
    checked = cli("report", "--check")
    assert (checked.code, "stale: " in checked.out) == (1, True)
    assert cli("report").code == cli("report", "--check").code == 0
    assert list(notes.parent.iterdir()) == [notes]
    assert not (out / "suites/hpo-functions").exists()
    assert len(list(out.glob("site/runs/*"))) == len(list(copied.glob("*/manifest.json")))


def test_a_part_of_the_report_leaves_the_rest(made, reported, out, monkeypatch):
    monkeypatch.chdir(made.parent)
    shutil.copytree(reported, out)
    vmlbench.report(made, out, suite="quickstart")
    vmlbench.report(made, out, tables_only=True)
    assert contents(out) == contents(reported)


def test_bad_options_name_a_remedy(made, out):
    for options, hint in [
        ({"suite": "lms"}, "Did you mean 'llms'"),
        ({"suite": "gsm"}, "vmlbench run gsm"),
        ({"seeds": 0}, "at least 1"),
    ]:
        with pytest.raises(UsageError, match=hint):
            vmlbench.report(made, out, **options)
    assert not out.exists()


def write(out, **files):
    Folder(out, lambda path: True).write(Output.text(*file) for file in files.items())


def test_a_users_file_is_never_replaced_or_removed(out):
    write(out, edited="1", dropped="1", same="1")
    for name in ("edited", "dropped", "own"):
        (out / name).write_text("mine", encoding="utf-8")
    before = contents(out)
    for name, cause in [("edited", "was edited"), ("own", "not written by vmlbench")]:
        with pytest.raises(UsageError, match=cause):
            write(out, same="2", **{name: "2"})
        assert contents(out) == before
    write(out)
    assert contents(out).keys() == {"edited", "dropped", "own", INVENTORY}


def test_an_inventory_reaches_nothing_outside_its_folder(out, tmp_path):
    write(tmp_path, outside="1")
    item = Folder(tmp_path, bool).items["outside"]
    write_json(out / INVENTORY, {"../outside": item, str(tmp_path / "outside"): item})
    write(out)
    assert (tmp_path / "outside").exists()


def test_line_ends_that_git_changed_are_no_edit(out):
    write(out, page="a\nb\n")
    (out / "page").write_bytes(b"a\r\nb\r\n")
    assert Folder(out, bool).stale([Output.text("page", "a\nb\n")]) == []
