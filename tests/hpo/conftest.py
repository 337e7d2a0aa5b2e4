import numpy as np
import pytest
from sklearn.datasets import make_classification

from vmlbench_suites.hpo.features import Features


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VMLBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def make_features():
    def make(classes=4, seed=0):
        x, y = make_classification(
            400, 12, n_informative=6, n_classes=classes, flip_y=0.1, random_state=seed
        )
        x = x.astype(np.float32)
        return Features(x[:200], y[:200], x[200:], y[200:])

    return make


@pytest.fixture
def data_dir(tmp_path, make_features):
    """A folder with a few ready features in the place of the newsgroups'."""
    np.savez(tmp_path / "20news-distiluse.npz", **vars(make_features()))
    return tmp_path
