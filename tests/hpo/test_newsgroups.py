import shutil

import numpy as np
import pytest
from sklearn.datasets import _twenty_newsgroups

from vmlbench.errors import UsageError
from vmlbench_suites.hpo import embedding
from vmlbench_suites.hpo.features import Features
from vmlbench_suites.hpo.newsgroups import ARCHIVE, SPLITS, load_features, read_posts


@pytest.fixture
def posts(tmp_path):
    folder = tmp_path / "20news-bydate"
    for split in SPLITS:
        for name in ("sci.space/2", "sci.space/10", "rec.autos/7", "rec.autos/.DS_Store"):
            (folder / split / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / split / name).write_bytes(f"café {split} {name}".encode("latin-1"))
    return folder


def test_the_download_is_scikit_learns():
    theirs = _twenty_newsgroups.ARCHIVE
    assert (ARCHIVE.url, ARCHIVE.checksum) == (theirs.url, f"sha256:{theirs.checksum}")


def test_an_archive_and_its_folder_read_alike(posts, tmp_path):
    shutil.make_archive(tmp_path / "packed", "gztar", posts)
    train, test = read_posts(tmp_path / "packed.tar.gz")
    assert [train, test] == read_posts(posts)
    assert train[1] == ["rec.autos", "sci.space", "sci.space"]
    assert test[0][1] == "café 20news-bydate-test sci.space/10"


def test_a_broken_archive_is_named(tmp_path):
    (tmp_path / ARCHIVE.name).write_bytes(b"<html>")
    with pytest.raises(UsageError, match=ARCHIVE.name):
        load_features(tmp_path)


def test_embedding_goes_on_where_it_was_stopped(posts, monkeypatch, capsys):
    shards = []

    def measure(self, texts):
        shards.append(texts)
        if len(shards) == 2:
            raise KeyboardInterrupt
        return np.array([[len(text)] for text in texts], np.float16), np.array([0, 9])

    monkeypatch.setattr(embedding.Embedder, "__call__", measure)
    monkeypatch.setattr(embedding, "SHARD_POSTS", 2)
    with pytest.raises(KeyboardInterrupt):
        load_features(posts)
    features = load_features(posts)
    assert "3 of 6 chunks" in capsys.readouterr().err
    assert features.test_x.ravel().tolist() == [len(text) for text in read_posts(posts)[1][0]]
    assert load_features(posts.parent).digest == features.digest
    assert len(shards) == 4


def test_embeddings_match_the_reference(shared):
    (_, groups), (texts, _) = read_posts(shared / "data" / ARCHIVE.name)
    reference = load_features(shared / "data")
    assert np.array_equal(np.unique(groups, return_inverse=True)[1], reference.train_y)
    vectors = embedding.embed([*texts[::1500], ""])
    assert np.abs(vectors[:-1] - reference.test_x[::1500]).max() < 0.003
    assert np.isfinite(vectors[-1]).all()


def test_features_read_alike_however_they_were_saved(make_features, tmp_path):
    data = make_features()
    names = np.array(["a", "b", "c", "d"])
    np.savez_compressed(
        tmp_path / "f.npz",
        train_x=np.asfortranarray(data.train_x, float),
        train_y=names[data.train_y][:, None],
        test_x=data.test_x,
        test_y=names[data.test_y],
    )
    assert Features.read(tmp_path / "f.npz").digest == data.digest


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"test_y": None}, "test_y is not a file"),
        ({"test_x": np.zeros((200, 3))}, r"test_x has the shape \(200, 3\)"),
        ({"train_x": np.full((200, 12), np.nan)}, "NaN"),
        ({"test_y": np.full(200, 9)}, "all those of test_y"),
        ({"train_y": np.full(200, {})}, "plain arrays"),
    ],
)
def test_bad_features_are_refused_with_the_cause(make_features, tmp_path, change, cause):
    arrays = vars(make_features()) | change
    np.savez(tmp_path / "f.npz", **{name: a for name, a in arrays.items() if a is not None})
    with pytest.raises(UsageError, match=cause):
        Features.read(tmp_path / "f.npz")
