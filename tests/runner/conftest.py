import pytest


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr("vmlbench.backends.retries.FIRST_WAIT", 0.002)


@pytest.fixture
def models_file(tmp_path, spec):
    """Write settings for the test server's model, and return the file."""

    def write(settings, title=spec):
        path = tmp_path / "models.toml"
        path.write_text(f'["{title}"]\n{settings}', encoding="utf-8")
        return path

    return write
