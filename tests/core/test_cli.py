import csv
import io
import json
import subprocess
import sys

import pyarrow.parquet
import pytest

LINEAR = ("run", "vml-vs-icl", "--task", "linear", "--method", "vml", "--seeds", "1")


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["quikstart"], "'quickstart'"),
        (["llms", "--task", "lineer"], "'linear'"),
        (["llms", "--method", "VML"], "'vml'"),
        (["llms", "--model", "opnai:gpt"], "openai"),
        (["llms", "--set", "epoch=1"], "'epochs'"),
        (["llms", "--set", "epochs=many"], "epochs='many'"),
        (["llms", "--set", "epochs"], "KEY=VALUE"),
        (["llms", "--set", "candidates=3"], "holdout"),
        (["llms", "--set", "prompt_set=eng"], "'en'"),
        (["llms", "--seeds", "0"], "--seeds"),
        (["llms", "--seed", "1"], "--seeds"),
        ([], "vmlbench list"),
    ],
)
def test_bad_input_gets_one_line_before_any_call(cli, server, spec, results, arguments, hint):
    done = cli("run", *arguments, "--model", spec)
    assert done.code == 2
    assert hint in done.err
    assert len(done.err.splitlines()) == 1
    assert not server.requests
    assert not results.exists()


def test_list_names_the_suites_with_no_heavy_import():
    command = [sys.executable, "-X", "importtime", "-m", "vmlbench", "list"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "vml-vs-icl" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "vmlbench.registry" in imported
    assert imported.isdisjoint({"numpy", "sklearn", "torch", "openai", "anthropic", "matplotlib"})


def test_a_second_run_says_where_it_found_the_first(cli, spec):
    first, second = cli(*LINEAR, "--model", spec), cli(*LINEAR, "--model", spec)
    assert (first.code, second.code) == (0, 0)
    assert "Table 1" in first.out
    assert second.out == first.out
    assert "260/260 calls" in first.err
    assert "--results" in second.err


def test_show_tells_each_step(cli, spec):
    cli(*LINEAR, "--model", spec)
    story = cli("show", "linear-vml-s0").out
    assert "Step 20" in story
    assert story.count("I looked at the batch.") == story.count("y = ") == 20
    assert "Did you mean 'linear-vml-s0-" in cli("show", "liner-vml-s0").err


def test_export_gives_the_same_rows_in_each_format(cli, spec):
    cli(*LINEAR, "--model", spec, "--set", "epochs=1")
    rows = list(map(json.loads, cli("export", "--format", "jsonl").out.splitlines()))
    assert {"test_mse", "unanswered"} < {row["metric"] for row in rows}
    assert {(row["variant"], row["model"], row["status"]) for row in rows} == {
        ("epochs=1", spec, "complete")
    }
    as_text = [{key: str(value) for key, value in row.items()} for row in rows]
    assert list(csv.DictReader(io.StringIO(cli("export").out))) == as_text
    command = [sys.executable, "-m", "vmlbench", "export", "--format", "parquet"]
    parquet = subprocess.run(command, capture_output=True, check=True).stdout
    assert pyarrow.parquet.read_table(io.BytesIO(parquet)).to_pylist() == rows
