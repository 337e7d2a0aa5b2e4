import csv
import json
import shutil
import tarfile
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.induction.stand_ins import GOLD, write_files
from vmlbench.errors import UsageError
from vmlbench_suites.induction import files, published
from vmlbench_suites.induction.tasks import DEVELOPMENT, ECHOING, REPORTED, TASKS

SUM = TASKS["sum"]


@pytest.mark.parametrize(
    ("task", "target", "prediction", "score"),
    [
        ("num_to_verbal", "one hundred and ninety-four", "One hundred ninety four. Yes", 1),
        ("sum", "47", "47\n48", 1),
        ("sum", "47", "47.5", 1),
        ("sum", "47", "47 !", 0),
        ("sum", "47", "-47", 0),
        ("sum", "47", None, 0),
        ("sentence_similarity", "3 - probably", "3 probably", 0),
        ("cause_and_effect", "It fell.", "Sentence 2: It fell. Sentence 1: It broke.", 1),
        ("translation_en-de", ["Platz", "Ort"], "ort", 1),
        ("informal_to_formal", "a b b c", "b b b", 4 / 7),
        ("common_concept", ["go up.", "are high."], "are", 2 / 3),
        ("common_concept", "go up.", "...", 0),
        ("taxonomy_animal", "bear, bird", "bird and bear, bear", 1),
        ("orthography_starts_with", "to the", "to", 0),
        ("synonyms", "process", "method, process", 1),
        ("synonyms", "process", "processes", 0),
    ],
)
def test_scoring_is_upstreams(task, target, prediction, score):
    metric = TASKS[task].metric
    assert metric.name == "test_accuracy"
    assert metric.compute([target], [prediction]) == pytest.approx(score)


def test_upstreams_files_have_the_pinned_checksums_sizes_and_echo_scores(shared):
    echoes = {"rhymes": 1, "cause_and_effect": 0.5, "informal_to_formal": 0.44}
    echoes |= {"translation_en-fr": 0.23, "translation_en-de": 0.08, "translation_en-es": 0.06}
    assert echoes.keys() == set(ECHOING)
    sizes = {"cause_and_effect": 50, "common_concept": 16, "informal_to_formal": 15}
    assert (len(REPORTED), len(DEVELOPMENT), len(TASKS)) == (18, 6, 24)
    for name, task in TASKS.items():
        for part in files.PARTS:
            found = sha256(files.read(part, name, shared / "data")).hexdigest()
            assert found == files._checksums()[f"data/{part}/{name}.json"]
        data = task.load(0, shared / "data")
        inputs = [example.shown for example in data.test]
        assert len(inputs) == sizes.get(name, 100)
        assert round(data.score(data.test, inputs), 2) == echoes.get(name, 0)
        assert not {example.shown for example in data.train} & set(inputs)


def test_the_published_scores_are_those_of_table_12(shared):
    with (shared / "data" / "instruction-induction-published.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["source"].endswith("Table 12")]
    assert {row["task"]: float(row["accuracy"]) for row in rows} == published.APE


def test_examples_are_assembled_as_upstream_does(clone):
    first, second = TASKS["cause_and_effect"].load(0, clone).test[:2]
    assert first.shown == "Sentence 1: waaaz fell. Sentence 2: waaaz broke."
    assert second.shown == "Sentence 1: waaaz broke. Sentence 2: waaaz fell."
    assert first.y == second.y == "waaaz fell."
    concept = TASKS["common_concept"].load(0, clone).test[0]
    assert (concept.shown, concept.y) == ("waaaz, x", ["zaaaw", "y"])


def test_the_seed_draws_the_training_set_and_never_a_test_input(tmp_path):
    write_files(tmp_path, induce=150, execute=120)
    first, again, second = (SUM.load(seed, tmp_path) for seed in (0, 0, 1))
    assert first.train == again.train != second.train
    assert (len(first.train), first.test, first.gold) == (100, second.test, GOLD)
    assert not {each.shown for each in first.train} & {each.shown for each in first.test}


def test_an_archive_a_clone_and_its_parent_give_the_same_data(clone, tmp_path):
    with tarfile.open(tmp_path / files.ARCHIVE, "w:gz") as tar:
        tar.add(clone, clone.name)
    folders = (clone, clone.parent, tmp_path)
    assert all(SUM.available(folder) for folder in folders)
    assert len({str(SUM.load(0, folder).digests) for folder in folders}) == 1
    (tmp_path / files.ARCHIVE).write_bytes((tmp_path / files.ARCHIVE).read_bytes()[:900])
    with pytest.raises(UsageError, match=r"Can't read .*tar\.gz.*--data-dir"):
        SUM.load(0, tmp_path)


@pytest.mark.parametrize(
    "content", [None, "<html>", '{"examples": {}}', json.dumps({"examples": {"1": {"input": "a"}}})]
)
def test_a_bad_file_is_named(clone, tmp_path, content):
    path = shutil.copytree(clone, tmp_path / "copy") / "data/raw/execute/sum.json"
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(UsageError, match=r"data/raw/execute/sum\.json.*--data-dir"):
        SUM.load(0, tmp_path / "copy")


def test_a_download_is_checked_and_kept(clone, tmp_path, monkeypatch):
    monkeypatch.setenv("VMLBENCH_CACHE", str(tmp_path))
    handler = partial(SimpleHTTPRequestHandler, directory=clone)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(files, "URL", f"http://127.0.0.1:{server.server_port}")
        with pytest.raises(UsageError, match=r"checksum.*clone.*--data-dir"):
            SUM.load(0, None)
        assert not SUM.available(None)
        sums = {
            path: sha256((clone / path).read_bytes()).hexdigest() for path in files._checksums()
        }
        monkeypatch.setattr(files, "_checksums", lambda: sums)
        downloaded = SUM.load(0, None)
        server.shutdown()
    assert SUM.available(None)
    assert downloaded.digests == SUM.load(0, None).digests == SUM.load(0, clone).digests
