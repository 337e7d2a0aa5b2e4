"""The manual's `bash` and `python` blocks run as written, with a stand-in for the default model.

A `sh` block installs software, takes long or needs a service, and is not run.
"""

import re
import shlex
import shutil

import pytest

from tests.conftest import ROOT
from vmlbench.backends import spec as specs
from vmlbench.backends.model import DEFAULT_MODEL

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(bash|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=lambda p: p.name)
def test_examples_run(page, cli, spec, tmp_path, monkeypatch):
    run_examples(page, cli, spec, tmp_path, monkeypatch)


def run_examples(page, cli, spec, tmp_path, monkeypatch):
    find = specs._find
    monkeypatch.setattr(
        specs, "_find", lambda name, *rest: find(spec if name == DEFAULT_MODEL else name, *rest)
    )
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for run in (ROOT / "results").glob("names-*"):
        shutil.copytree(run, tmp_path / "results" / run.name)
    namespace = {"__name__": "example"}  # A page's blocks build on each other.
    for language, code in BLOCK.findall(text(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for line in code.replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            done = cli(*arguments)
            assert (program, done.code) == ("vmlbench", 0), f"{line}\n{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_ci_runs_the_readmes_test_command():
    command = text(ROOT / ".ci/run").splitlines()[-1]
    assert "tox" in command
    assert f"\n{command}\n" in text(ROOT / "README.md")
