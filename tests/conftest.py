import csv
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import vmlbench
from tests.server import LlmServer
from vmlbench.cli import main

settings.register_profile("quick", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]

pytest.register_assert_rewrite("tests.real_servers.support")
collect_ignore = ["real_servers"]  # They run in an environment of their own: tox -e servers


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skip_in_ci((yield))


def _no_skip_in_ci(report):
    """CI has all that the tests need. Only the contract may skip what a backend doesn't claim."""
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        path, _, reason = report.longrepr
        if not Path(path).match("vmlbench/testing/*"):
            report.outcome, report.longrepr = "failed", f"CI skips no test. {reason}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VMLBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the recorded evidence and data in ../shared are absent")
    return folder


@pytest.fixture(scope="session")
def recorded(shared):
    def rows(name):
        lines = (shared / "recorded" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
        return list(map(json.loads, lines))

    return rows


@pytest.fixture
def server():
    with LlmServer() as running:
        yield running


@pytest.fixture
def spec(server):
    return f"openai:player@{server.url}"


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def prices(tmp_path):
    return shutil.copy(ROOT / "examples" / "prices.csv", tmp_path / "prices.csv")


@pytest.fixture
def write(tmp_path):
    """Write rows as CSV, or text as it is."""

    def write_file(content, name="table.csv", encoding="utf-8", **dialect):
        with (tmp_path / name).open("w", encoding=encoding, newline="") as file:
            if isinstance(content, str):
                file.write(content)
            else:
                csv.writer(file, **dialect).writerows(content)
        return tmp_path / name

    return write_file


@pytest.fixture
def run(spec, results):
    """`vmlbench.run` on the test server, into a fresh folder."""

    def run_suites(*suites, **options):
        return vmlbench.run(*suites, **{"model": spec, "results": results, **options})

    return run_suites


@dataclass
class Exit:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """The command line, in a fresh working folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["vmlbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Exit(stop.value.code, *capsys.readouterr())

    return invoke
