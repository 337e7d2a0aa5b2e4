"""SmolLM2 behind real servers on loopback, and what the contract adds for that model."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import pytest
import tomli_w

from tests.backends.support import ask, backend_for
from vmlbench.backends.base import CapabilityError
from vmlbench.chat import Message, Request, user
from vmlbench.errors import ContextError
from vmlbench.testing import BackendContract
from vmlbench.testing.backends import ADD, BLACK_SQUARE, QUESTION

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
HOST = "127.0.0.1"
CONTEXT = 256  # In tokens. A short one is quick to fill.
STARTED = Request((QUESTION,), 1, prefill="The capital of France is")


def chant(tokens):
    """A turn of up to so many tokens, which the model goes on repeating."""
    chorus = "Count on and on. " * (tokens // 5 - 2)
    return user(f"Please count from one to twenty in words. {chorus}")


def cramped(context, cap):
    """A request that leaves five to ten tokens of the context for a reply that needs more."""
    return Request((chant(context - 35),), cap)


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, port, folder, **variables):
    """Run a server, and yield its URL once it answers."""
    url, log = f"http://{HOST}:{port}/v1", folder / "log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*map(str, command)], stdout=output, stderr=output, env=os.environ | variables
        )
    try:
        deadline = time.monotonic() + 600
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), urlopen(f"{url}/models", timeout=60):
                break
            time.sleep(0.2)
        else:
            pytest.fail(f"{command[0]} didn't start:\n{log.read_text(encoding='utf-8')}")
        yield url
    finally:
        process.terminate()
        process.wait()


def text_model(kind, name, url, **settings):
    """A backend that claims what SmolLM2 can do there. A server that fails is not waited for."""
    capabilities = {"text", "prompt_logprobs"} if kind == "vllm" else {"text"}
    return backend_for(kind, name, url, capabilities=capabilities, retries=0, **settings)


class SmolContract(BackendContract):
    def test_it_knows_a_capital(self, ask):
        assert "Paris" in ask(Request((QUESTION,), 12)).text


class ServerContract(SmolContract):
    @pytest.mark.parametrize(
        "request_",
        [
            Request((user("What is this?", BLACK_SQUARE),), 2),
            Request((user("Add 1 and 2."),), 2, tools=(ADD,)),
        ],
        ids=["images", "tools"],
    )
    def test_what_this_model_cannot_read_is_refused_not_ignored(self, backend, request_):
        model = backend.model
        with_no_stated_capabilities = backend_for(model.backend, model.name, model.url, retries=0)
        with pytest.raises(CapabilityError):
            ask(with_no_stated_capabilities, request_)


class ContextContract(SmolContract):
    context = CONTEXT

    @pytest.mark.parametrize("earlier_turns", [False, True])
    def test_a_prompt_past_the_context_is_an_error(self, ask, earlier_turns):
        turns = (chant(self.context),)
        if earlier_turns:
            turns = (chant(self.context - 100), Message("assistant", ("Yes.",)), chant(150))
        with pytest.raises(ContextError):
            ask(Request(turns, 2))

    def test_a_prompt_near_the_context_is_answered(self, ask):
        assert ask(cramped(self.context, 2)).usage.input > self.context - 12

    def test_a_cap_that_the_context_lowers_is_an_error(self, ask):
        with pytest.raises(ContextError):
            ask(cramped(self.context, 15))


class MessagesContract(ContextContract):
    """For `anthropic:` at a server that also speaks Anthropic's Messages."""

    @pytest.mark.xfail(strict=True, reason="`anthropic:` takes the lowered cap for the method's.")
    def test_a_cap_that_the_context_lowers_is_an_error(self, ask):
        super().test_a_cap_that_the_context_lowers_is_an_error(ask)

    def test_a_prefill_is_never_doubled(self, ask):
        reply = ask(Request((QUESTION,), 12, prefill="The capital of France"))
        assert reply.text.count("The capital of France") == 1


def check_a_short_suite(cli, results, spec, **settings):
    """Run the paper's first task from the command line, and verify it with no model."""
    models = results.with_name("models.toml")
    models.write_text(tomli_w.dumps({"smol": {"spec": spec, **settings}}), encoding="utf-8")
    sizes = ["steps=1", "batch_size=2", "test_size=1", "learner_tokens=12", "optimizer_tokens=12"]
    done = cli(
        *["run", "llms", "--task", "linear", "--method", "vml", "--seeds", 1],
        *["--model", "smol", "--models", models, "--results", results],
        *[word for size in sizes for word in ("--set", size)],
    )
    assert done.code == 0, done.err
    (run,) = results.glob("linear-vml-*")
    result = json.loads((run / "result.json").read_text(encoding="utf-8"))
    assert result["status"] == "complete"
    assert cli("verify", "--results", results).code == 0
