import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VMLBENCH_CACHE", str(tmp_path / "cache"))
