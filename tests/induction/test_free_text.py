"""Free text as a kind of answer, on users' own tasks."""

import json

import pytest

import vmlbench
from tests.induction.stand_ins import word
from tests.player import text_of
from vmlbench import ACCURACY, Arm, Dataset, Example, Suite, Task, Text, text_metric
from vmlbench.errors import UsageError
from vmlbench.learning.metrics import METRICS
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.to_task import read_table

ROWS = [("word", "mirrored"), *((word(n), word(n)[::-1]) for n in range(15))]


def split_of(path, target="mirrored", **options):
    return read_table(TableOptions.read({"table": path, "target": target, **options}))


@pytest.mark.parametrize(
    ("metric", "target", "prediction", "score"),
    [
        ("", "New York", ' "new  york." ', 1),
        ("", "3.5", "3.7", 0),
        ("", "C++", "C#", 0),
        ("", ".", "", 0),
        ("", ["a", "b"], "B", 1),
        ("", "a", None, 0),
        ("exact", "New York", "new york", 0),
        ("word_f1", "a b b c", "B, b, b", 4 / 7),
        ("word_f1", "-5", "5", 0),
        ("word_f1", "北京市", "北京", 0.8),
        ("word_set", "cat, dog", "dog cat", 1),
        ("word_set", "?", "!", 0),
        ("contains", "New York", "It is new york, I think", 1),
        ("contains", "3", "3.5", 0),
        ("contains", "किताब", "कताब", 0),
    ],
)
def test_scores(metric, target, prediction, score):
    data = Dataset(Text(), [], [Example("x", target)], task_metric=METRICS.get(metric, ACCURACY))
    assert data.score(data.test, [prediction]) == pytest.approx(score)


def test_the_best_constant_and_a_vote_go_by_meaning():
    test = [Example("x", y) for y in ("a", "a", ["b", "C"], ["d", "c."], "c")]
    data = Dataset(Text(), test, test, task_metric=ACCURACY)
    assert data.score(test, [data.best_constant()] * 5) == pytest.approx(0.6)
    assert Text().average(["a", "B", "b."], [0.4, 0.3, 0.3]) == "B"


def test_every_method_learns_a_table_of_free_text(run, write, results):
    methods = ["vml", "icl", "ape", "gepa", "ensemble", "constant", "sklearn"]
    settings = {"steps": 1, "holdout": 0, "members": 2}
    path = write(ROWS)
    summary = run(path, target="mirrored", method=methods[:3], seeds=1, settings={"steps": 1})
    runs = list(summary.runs)
    for method, own in (("gepa", {"holdout": 3, "budget": 12}), ("ensemble", settings)):
        runs += run(path, target="mirrored", method=method, seeds=1, settings=own).runs
    runs += run(path, target="mirrored", method=methods[-2:], seeds=1).runs
    scores = {each.manifest.method: each.result.metrics["test_accuracy"] for each in runs}
    assert scores.pop("constant") == pytest.approx(1 / 3)
    assert scores == {**dict.fromkeys(methods[:5], 1), "sklearn": 0}
    assert {each.status for each in vmlbench.verify(results=results)} == {"verified"}


@pytest.mark.parametrize("prompt_set", ["en", "zh", "brief"])
def test_a_task_brings_its_own_scorer_to_any_prompt_set(run, server, prompt_set):
    examples = [Example(word(n), [word(n)[::-1], "secret"]) for n in range(4)]
    metric = text_metric(lambda prediction, answer: 0.5 * (answer == "secret"))
    task = Task("mine", metric, lambda *_: Dataset(Text(), examples[:2], examples[2:]))
    method = vmlbench.VML(steps=1, prompt_set=prompt_set, prefill=True)
    (stored,) = run(Suite("mine", "Mine.", [Arm(task, method, seeds=1)])).runs
    assert stored.result.metrics["test_accuracy"] == 0.5
    assert not any("secret" in text_of(body["messages"][0]) for body in server.requests)


def test_a_table_is_free_text_when_told_or_when_its_targets_seldom_repeat(write):
    split = split_of(write(ROWS))
    assert "Task: free text" in split.notes[0]
    assert split.task().metric.name == "test_accuracy"
    assert split_of(write(ROWS), metric="accuracy").name == split.name
    assert split_of(write(ROWS), kind="classification").schema.labels
    sums = write([("x", "y"), *((n, f"{n}.50" if n % 2 else f"{n} and a bit") for n in range(20))])
    with pytest.raises(UsageError, match="kind=text"):
        split_of(sums, "y")
    scored = split_of(sums, "y", metric="word_f1")
    assert "1.50" in [target for _, target, _ in scored.train + scored.test]
    with pytest.raises(UsageError, match="word_f1 is for text"):
        split_of(sums, "y", metric="word_f1", kind="regression")


def test_a_list_in_a_cell_holds_accepted_answers(write):
    lines = [json.dumps({"word": a, "mirrored": [b, "other"]}) for a, b in ROWS[1:]]
    data = split_of(write("\n".join(lines), "rows.jsonl")).task().load(0, None)
    assert data.score(data.test, ["Other"] * len(data.test)) == 1


def test_the_estimator_predicts_text_and_is_saved(spec, results, tmp_path):
    words, mirrored = zip(*ROWS[1:], strict=True)
    estimator = vmlbench.VMLTextPredictor(spec, settings={"steps": 1}, results=results)
    estimator.fit(words, mirrored).save(tmp_path / "saved.txt")
    loaded = vmlbench.VMLTextPredictor.load(tmp_path / "saved.txt", spec, results=results)
    assert loaded.predict(["abc"]).tolist() == ["cba"]
    assert loaded.score(["abc", "def"], ["CBA", "no"]) == 0.5
    with pytest.raises(UsageError, match="VMLTextPredictor"):
        vmlbench.VMLRegressor.load(tmp_path / "saved.txt", spec)
