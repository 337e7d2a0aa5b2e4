import pytest
from msgspec.structs import replace

from tests.backends.support import ask, backend_for
from tests.real_servers.support import (
    HOST,
    MODEL,
    STARTED,
    ContextContract,
    MessagesContract,
    ServerContract,
    check_a_short_suite,
    cramped,
    free_port,
    serving,
    text_model,
)
from vmlbench.chat import Hints, Request
from vmlbench.errors import ModelUnavailableError
from vmlbench.testing.backends import ADD, QUESTION

CONTEXT = 1024  # The prompts of a suite must fit.


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    port = free_port()
    command = ["vllm", "serve", MODEL, "--host", HOST, "--port", port, "--enforce-eager"]
    command += ["--max-model-len", CONTEXT, "--scheduling-policy", "priority"]
    with serving(command, port, tmp_path_factory.mktemp("vllm")) as url:
        yield url


class TestChatCompletions(ServerContract, ContextContract):
    context = CONTEXT

    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, url):
        return text_model("vllm", MODEL, url, priority=True)


class TestMessages(MessagesContract):
    """This route ignores a prefill, and begins the reply anew."""

    context = CONTEXT

    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, url):
        return text_model("anthropic", MODEL, url)


@pytest.mark.parametrize("kind", ["vllm", "openai"])
def test_it_continues_a_prefill(url, kind):
    assert ask(text_model(kind, MODEL, url), STARTED).text == "The capital of France is Paris"


@pytest.mark.parametrize("kind", ["vllm", "openai", "anthropic"])
def test_an_effort_works_in_a_context_smaller_than_the_room_to_reason(url, kind):
    reply = ask(text_model(kind, MODEL, url, effort="low"), Request((QUESTION,), 30))
    assert (reply.finish, "Paris" in reply.text) == ("stop", True)


def test_room_to_reason_that_the_context_takes_is_recorded(url):
    reply = ask(text_model("vllm", MODEL, url, effort="low"), cramped(CONTEXT, 2))
    assert (reply.finish, reply.left_out) == ("length", ("full room to reason",))


def test_an_unknown_model_stops_at_once(url):
    with pytest.raises(ModelUnavailableError, match="unknown or retired"):
        ask(text_model("vllm", "nope", url))


def test_requests_hold_only_fields_that_it_knows(server):
    """It accepts unknown fields in silence, so a misspelt one would do nothing."""
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest

    backend = backend_for("vllm", "any", server.url, priority=True, effort="low")
    server.respond = lambda body: "Fine."
    ask(backend, replace(STARTED, stop=("X",), tools=(ADD,), hints=Hints(rounds_left=3)))
    sent = set().union(*server.requests)
    assert {"priority", "reasoning_effort"} < sent <= ChatCompletionRequest.model_fields.keys()


def test_a_suite_runs_from_the_command_line(cli, results, url):
    check_a_short_suite(cli, results, f"vllm:{MODEL}@{url}")
