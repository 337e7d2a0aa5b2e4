"""The shipped contract, on each wire format, and on the embedded model."""

import pytest

from tests.backends.support import backend_for
from tests.server import LlmServer, text_of
from vmlbench.testing import BackendContract


def respond(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return f"The sum is {text_of(last)}."
    if body.get("tools"):
        return {"tool_calls": [{"name": "add", "arguments": '{"a": 1234, "b": 4321}'}]}
    return "one, two, three, four"


class TestOnLoopback(BackendContract):
    @pytest.fixture(
        scope="class",
        params=[
            ("openai", "any"),
            ("openai", "gpt-6-astra"),
            ("anthropic", "claude-sonnet-4-6"),
            ("anthropic", "claude-sonnet-5-6"),
            ("vllm", "any"),
        ],
        ids=":".join,
    )
    @classmethod
    def backend(cls, request):
        with LlmServer(respond) as server:
            yield backend_for(*request.param, server.url)


class TestEmbedded(BackendContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls):
        pytest.importorskip("torch")
        return backend_for("hf", "HuggingFaceTB/SmolLM2-135M-Instruct")
