import os
import shutil
from contextlib import chdir

import pytest

import vmlbench
from tests.player import play
from tests.reporting.hostile import HOSTILE
from tests.server import LlmServer


@pytest.fixture(scope="session")
def program():
    def find(name):
        if not (path := shutil.which(name)) and os.environ.get("CI") != "true":
            pytest.skip(f"{name} is not installed")
        assert path, f"CI must install {name}"
        return path

    return find


def respond(body):
    """The test server's player, with hostile text in its reasoning and its descriptions."""
    text = play({**body, "seed": [body.get("seed"), body["model"]]})
    if "Descriptions:" not in text:
        return text
    return text.replace("I looked at the batch.", HOSTILE) + f" {HOSTILE}"


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Real runs of two stand-in models. A test that changes them takes `copied`."""
    results = tmp_path_factory.mktemp("made") / "results"
    with LlmServer(respond, record=False) as server:
        options = {"model": [f"openai:{name}@{server.url}" for name in "ab"], "results": results}
        vmlbench.run("llms", task="linear", method="vml", seeds=3, settings={"steps": 4}, **options)
        options["model"] = options["model"][0]
        vmlbench.run("llms", task="polynomial", method="vml", seeds=1, **options)
        vmlbench.run("quickstart", seeds=1, **options)
        vmlbench.run("hpo-functions", task="branin", method="random", seeds=1, **options)
    return results


@pytest.fixture
def copied(made, results):
    return shutil.copytree(made, results)


@pytest.fixture(scope="session")
def reported(made):
    with chdir(made.parent):  # From elsewhere, its commands would name the results folder.
        vmlbench.report()
    return made.with_name("reports")
