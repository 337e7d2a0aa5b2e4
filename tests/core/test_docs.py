"""The manual's `bash` and `python` blocks run as written, with a stand-in for each `hf:` model.

A `sh` block installs software, takes long or needs a service, so its commands are only parsed.
"""

import re
import shlex
import shutil
from itertools import takewhile

import pytest

from docs.refresh import pages, settings, sources
from tests.conftest import ROOT
from vmlbench.backends import spec as specs
from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.cli import app
from vmlbench_suites.vml.suites import quickstart

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(bash|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SAVED_FILE = re.compile(r"Save this as `(.*?)`.*?^```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


def name(page):
    return page.relative_to(ROOT).as_posix()


def commands(code):
    return [shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines()]


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=name)
def test_examples_run(page, cli, spec, tmp_path, monkeypatch):
    run_examples(page, cli, spec, tmp_path, monkeypatch)


def run_examples(page, cli, spec, tmp_path, monkeypatch):
    def stand_in(given, *rest, find=specs._find):
        if given.startswith("hf:"):
            is_default = given in (DEFAULT_MODEL, quickstart.MODEL)
            given = spec if is_default else spec.replace("player", "second-player")
        return find(given, *rest)

    monkeypatch.setattr(specs, "_find", stand_in)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    if page.stem != "tutorial" and page.parent.name != "how-to":  # These start with no runs.
        for run in (ROOT / "results").glob("names-*"):
            shutil.copytree(run, tmp_path / "results" / run.name)
    for file, content in SAVED_FILE.findall(text(page)):
        (tmp_path / file).write_text(content, encoding="utf-8")
    namespace = {"__name__": "example"}  # A page's blocks build on each other.
    for language, code in BLOCK.findall(text(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        for program, *arguments in commands(code):
            done = cli(*arguments)
            assert (program, done.code) == ("vmlbench", 0), f"{arguments}\n{done.err}"


def test_commands_that_are_not_run_have_valid_options():
    blocks = re.findall(r"^```sh\n(.*?)^```", "".join(map(text, PAGES)), re.MULTILINE | re.DOTALL)
    ours = [words[1:] for words in commands("".join(blocks)) if words[:1] == ["vmlbench"]]
    assert ours
    for words in ours:
        app.parse_args([*takewhile(lambda word: word != ">", words)], exit_on_error=False)


@pytest.mark.parametrize("page", pages.PAGES, ids=name)
def test_generated_pages_are_current(page):
    assert text(page) == pages.PAGES[page](), "Run: python -m docs.refresh"


def test_every_setting_has_a_meaning_in_the_reference():
    methods = sources.built_in().methods.values()
    fields = [(method, field) for method in methods for field in method.model_fields]
    assert [each for each in fields if not settings.meaning(*each)] == []


@pytest.mark.parametrize("page", PAGES, ids=name)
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
