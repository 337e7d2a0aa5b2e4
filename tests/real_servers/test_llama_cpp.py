import pytest

from tests.backends.support import ask
from tests.real_servers.support import (
    CONTEXT,
    HOST,
    STARTED,
    ContextContract,
    MessagesContract,
    ServerContract,
    free_port,
    serving,
    text_model,
)
from vmlbench.chat import Request
from vmlbench.testing.backends import QUESTION


@pytest.fixture(scope="module")
def url(gguf_file, tmp_path_factory):
    port = free_port()
    command = ["llama-server", "--model", gguf_file, "--host", HOST, "--port", port]
    command += ["--ctx-size", 2 * CONTEXT, "--parallel", 2, "--threads", 1]
    with serving(command, port, tmp_path_factory.mktemp("llama")) as url:
        yield url


class TestChatCompletions(ServerContract, ContextContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, url):
        return text_model("openai", "smol", url)

    def test_it_continues_a_prefill(self, ask):
        assert ask(STARTED).text == "The capital of France is Paris"

    def test_an_effort_works_in_a_context_smaller_than_the_room_to_reason(self, url):
        reply = ask(text_model("openai", "smol", url, effort="low"), Request((QUESTION,), 30))
        assert (reply.finish, "Paris" in reply.text) == ("stop", True)


class TestMessages(MessagesContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls, url):
        return text_model("anthropic", "smol", url)
