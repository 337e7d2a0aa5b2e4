import os

import pytest

from tests.server import LlmServer


@pytest.fixture(autouse=True)
def _quick_and_keyless(monkeypatch):
    monkeypatch.setattr("vmlbench.backends.retries.FIRST_WAIT", 0.002)
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with LlmServer(lambda body: "Fine.") as server:
        yield server


@pytest.fixture
def hosted(server, monkeypatch):
    """The server, standing in for both providers' own addresses."""
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_BASE_URL", server.url)
        monkeypatch.setenv(f"{provider}_API_KEY", f"sk-{provider}-secret")
    return server
