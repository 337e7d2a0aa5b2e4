import json
import subprocess
import sys
from pathlib import Path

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


class Forks:
    def __init__(self, process):
        self.process = process

    def start(self, arguments, file_size=None):
        print(json.dumps([arguments, file_size]), file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def wait(self):
        return int(self.process.stdout.readline())


@pytest.fixture(scope="session")
def forks():
    script = [sys.executable, Path(__file__).with_name("forks.py")]
    with subprocess.Popen(
        script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield Forks(process)
