"""`vmlbench run` on a table or a suite's file, and the other commands after it."""

import csv
import io
import shutil
from pathlib import Path

import pytest

import vmlbench
from tests.conftest import ROOT
from tests.player import play, text_of
from vmlbench.errors import UsageError
from vmlbench.store.runs import load_runs

LINE = [["Area", "Price"], *([n, 3 * n + 4] for n in range(1, 16))]
SHORT = ("--seeds", 1, "--set", "steps=1")


def prompts(server):
    return [text_of(body["messages"][-1]) for body in server.requests]


def test_a_table_is_run_and_then_reported_without_its_file(cli, write, spec, server, tmp_path):
    path = write(LINE)
    ran = cli("run", path, "--target", "price", "--prior", "Big is dear.", "--model", spec, *SHORT)
    assert ran.code == 0
    assert "Task: regression" in ran.err
    assert "12 rows to train and 3 others to test" in ran.err
    assert "y = 3.00 * x + 4.0" in ran.out
    assert all("Big is dear." in prompt for prompt in prompts(server))
    assert len(server.requests) == 10 + 1 + 3 + 3

    path.unlink()
    rows = csv.DictReader(io.StringIO(cli("export").out))
    errors = {row["method"]: float(row["value"]) for row in rows if row["metric"] == "test_mse"}
    assert errors.keys() == {"vml", "icl", "sklearn", "constant"}
    assert errors["vml"] < 0.01 < errors["constant"]
    shutil.move("results", "theirs")
    shutil.copytree("theirs", "results/theirs")
    assert "y = 3.00 * x + 4.0" in cli("show", "vml-s0").out
    assert cli("report", "--tables-only").code == 0
    (page,) = (tmp_path / "reports").rglob("price-*/tables.md")
    assert "y = 3.00" in page.read_text(encoding="utf-8")
    assert "price-" in cli("compare").out
    assert cli("verify").code == 0
    shutil.rmtree("results/theirs/own")
    assert cli("verify").code == 0


def test_the_same_rows_in_another_file_cost_nothing_and_other_rows_are_another_task(run, write):
    options = {"target": "Price", "seeds": 1, "settings": {"steps": 1}, "method": "vml"}
    first = run(write(LINE), **options)
    assert run(write([["Sales"], *LINE], "copy.tsv", delimiter="\t"), **options).calls == 0
    name = first.runs[0].manifest.task
    assert run(name, seeds=2, settings={"steps": 1}).calls == first.calls  # For the new seed.
    other = run(write([*LINE[:-1], [15, 50]]), **options)
    assert other.runs[0].manifest.task != first.runs[0].manifest.task


def test_text_is_sorted_into_many_classes(run, write, server):
    animals = ["cat", "dog", "sea lion", "hen"]
    rows = [["Note", "Animal"], *([f"no. {n}, {a}", a] for n, a in enumerate(animals * 5))]

    def last_words(body):
        prompt = text_of(body["messages"][-1])
        answer = prompt.rpartition(", ")[2].strip('"\n').upper()
        return play(body) if "Descriptions:" in prompt else f"Output: {answer}"

    server.respond = last_words
    summary = run(write(rows), target="Animal", seeds=1, settings={"steps": 1})
    scores = {each.manifest.method: each.result.metrics["test_accuracy"] for each in summary.runs}
    assert scores == {"vml": 1, "icl": 1, "sklearn": 1, "constant": 0.25}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["table.csv"], "--target COLUMN"),
        (["table.csv", "--target", "Prize"], "Did you mean 'Price'?"),
        (["absent.csv", "--target", "Price"], "No such file"),
        (["llms", "--target", "Price"], "one table"),
        (["table.csv", "llms", "--target", "Price"], "one table"),
        (["table.csv", "--target", "Price", "--set", "ignor=Area"], "Did you mean 'ignore'?"),
        (["table.csv", "--target", "Price", "--set", "kind=ranking"], "'classification' or 'text'"),
        (["table.csv", "--target", "Price", "--method", "random"], "doesn't work on the task"),
    ],
)
def test_a_mistake_is_named_before_any_call(arguments, message, cli, write, spec, server, tmp_path):
    write(LINE)
    ran = cli("run", *arguments, "--model", spec)
    assert (ran.code, server.requests) == (2, [])
    assert message in ran.err
    assert not (tmp_path / "results").exists()


def test_a_batch_too_long_for_the_model_is_named_before_any_call(cli, write, spec, server):
    write([["Text", "Mood"], *([f"word {n} " * 400, "ab"[n % 2]] for n in range(15))])
    write(f'[small]\nspec = "{spec}"\ncontext_tokens = 4000', "models.toml")
    command = (
        "run",
        "table.csv",
        "--target",
        "Mood",
        "--models",
        "models.toml",
        "--model",
        "small",
    )
    ran = cli(*command, *SHORT)
    assert (ran.code, server.requests) == (2, [])
    assert "4,000 tokens" in ran.err
    assert "batch_size" in ran.err
    assert cli(*command, *SHORT, "--method", "vml", "--set", "batch_size=2").code == 0
    assert server.requests


def test_a_dry_run_says_the_split_and_writes_nothing(cli, prices, spec, server, tmp_path):
    ran = cli("run", prices, "--target", "Price", "--model", spec, "--dry-run")
    assert (ran.code, server.requests) == (0, [])
    assert "32 rows to train" in ran.err
    assert not (tmp_path / "results").exists()


def test_a_file_names_tasks_methods_models_a_sweep_and_prompts(write, spec, server, results):
    write(LINE)
    (results.parent / "words").mkdir()
    write("Mine. {{ theta }}\n", "words/learner.j2")
    path = write(
        f"""
        models = ["{spec}", "{spec.replace("player", "other")}"]
        prompts = "words"
        seeds = 1
        methods = ["constant", {{ name = "vml", history = 0 }}]
        settings = {{ steps = 1, test_size = 2 }}
        sweep = {{ batch_size = [2, 3] }}
        tasks = ["linear", {{ table = "table.csv", target = "Price", prior = "Big is dear." }}]
        """,
        "My Sweep.TOML",
    )
    summary = vmlbench.run(path, results=results)
    runs = [each.manifest for each in summary.runs if each.manifest.method == "vml"]
    assert len(summary.runs) == len(runs) + 2
    assert len({(m.task, m.models["learner"].spec, m.settings["batch_size"]) for m in runs}) == 8
    assert {(m.task == "linear", m.settings["prior"]) for m in runs} == {
        (True, ""),
        (False, "Big is dear."),
    }
    assert all(text.startswith("Mine.") or "Descriptions:" in text for text in prompts(server))
    assert [len(list(table.rows)) for table in summary.tables] == [5, 1, 3, 5, 1, 3]

    path.unlink()
    vmlbench.report(results, results.parent / "reports", suite="my-sweep", tables_only=True)
    (page,) = (results.parent / "reports").rglob("my-sweep/tables.md")
    assert "size=3" in page.read_text(encoding="utf-8")


def test_the_example_suite_runs(run, results):
    assert run(ROOT / "examples" / "sweep.toml", seeds=1, settings={"steps": 1}).complete
    assert len(load_runs(results)) == 2 * 4


GOOD = 'tasks = "linear"\nmethods = "vml"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "seed = 3", "Unknown key 'seed'. Did you mean 'seeds'"),
        (GOOD + "[sweep]\nbatchsize = [1]", "Did you mean 'batch_size'"),
        (GOOD + "[settings]\nepoch = 1", "Did you mean 'epochs'"),
        (GOOD + "[settings]\nepochs = 1\nseeds = 2", "Move 'seeds' to the top"),
        (GOOD + "[sweep]\nepochs = [1, 0]", "epochs=0"),
        (GOOD + "[sweep]\nepochs = []", "Bad value for sweep"),
        (GOOD + f"[sweep]\nepochs = {[1] * 50}\nsteps = {[1] * 50}", "combinations"),
        (GOOD + "seeds = 0", "Bad value for seeds"),
        (GOOD + 'name = "llms"', "not free"),
        (GOOD + "seeds = ", "not valid TOML"),
        ('methods = "vml"', "'tasks' is missing"),
        ('tasks = "liner"\nmethods = "vml"', "Did you mean 'linear'"),
        ('tasks = "linear"\nmethods = [{name = "vml", histroy = 0}]', "Did you mean 'history'"),
        ('tasks = [{table = "a.csv", traget = "y"}]\nmethods = "vml"', "Did you mean 'target'"),
        ('tasks = [{table = "a.csv"}]\nmethods = "vml"', "'target' is missing"),
        ('tasks = "linear"\nmethods = "random"', "doesn't work on the task"),
    ],
)
def test_a_mistake_in_a_file_is_named(text, message, run, write):
    with pytest.raises(UsageError, match=message):
        run(write(text, "suite.toml"))


def test_a_files_models_are_not_spent_on_other_suites(run, write, spec):
    with pytest.raises(UsageError, match="a command of its own"):
        run(write(f'{GOOD}models = "{spec}"', "suite.toml"), "llms")


def test_the_optimizer_is_asked_in_its_own_chat_of_that_step(cli, spec, server):
    short = ("--task", "linear", "--method", "vml", "--set", "steps=3", "--set", "test_size=1")
    cli("run", "llms", "--model", spec, "--seeds", 1, *short)
    second = [body for body in server.requests if "Descriptions:" in play(body)][1]
    server.requests.clear()
    server.respond = lambda body: f"Answer {len(server.requests)}.\x1b[2J"

    assert cli("ask", "linear", "Why a line?", "--step", 2).out == "Answer 1.\\x1b[2J\n"
    *chat, reply, question = server.requests[0]["messages"]
    assert list(map(text_of, chat)) == list(map(text_of, second["messages"]))
    assert text_of(reply) == play(second)
    assert text_of(question).endswith("Why a line?")

    assert "Answer 2." in cli("ask", "linear", "Why a line?", "Sure?", "--step", 2).out
    assert len(server.requests) == 2
    assert text_of(server.requests[1]["messages"][-2]).startswith("Answer 1.")
    capped = cli("ask", "linear", "Why not?", "--step", 2, "--max-calls", 2)
    assert ("--max-calls 2" in capped.err, len(server.requests)) == (True, 2)
    assert "steps 1 to 3" in cli("ask", "linear", "Why?", "--step", 4).err
    assert [run.manifest.method for run in load_runs(Path("results"))] == ["vml"]


def test_the_candidate_that_was_taken_is_the_one_asked_about(run, server, results):
    settings = {"steps": 1, "candidates": 4, "holdout": 5, "test_size": 1}
    (stored,) = run("llms", task="linear", method="vml", seeds=1, settings=settings).runs
    vmlbench.ask(stored.id, "Why?", results=results)
    taken = stored.details()["steps"][0]["description"]
    assert text_of(server.requests[-1]["messages"][-2]).endswith(taken)


def test_runs_that_differ_by_rounding_alone_show_no_spread(cli, prices):
    ran = cli("run", prices, "--target", "Price", "--method", "sklearn", "--seeds", 3)
    assert "± 0\n" in ran.out
