"""Servers that refuse or lower a cap. vLLM's words are those of 0.36.0."""

import pytest
from msgspec.structs import replace

from tests.backends.support import HELLO, ask, ask_all, backend_for, error_body
from tests.server import Fault
from vmlbench.errors import ContextError

vllm_kinds = pytest.mark.parametrize("kind", ["vllm", "openai"])


def serve_as_vllm(server, tokens, prompt=100, context=4096):
    """It refuses a cap above its context, and lowers one above what the prompt leaves of that."""

    def respond(body):
        if (cap := body["max_tokens"]) > context:
            words = (
                f"max_tokens={cap} cannot be greater than max_model_len={context}. Please request "
                f"fewer output tokens. (parameter=max_tokens, value={cap})"
            )
            return Fault(400, error_body(words, type="BadRequestError", code=400))
        written = min(tokens, cap, context - prompt)
        finish = "stop" if written == tokens else "length"
        return {"text": "Fine.", "finish": finish, "usage": (prompt, written)}

    server.owner, server.respond = "vllm", respond


@vllm_kinds
def test_room_to_reason_yields_to_vllms_context(server, kind):
    serve_as_vllm(server, tokens=3000)
    replies = ask_all(
        backend_for(kind, "qwen", server.url, effort="low"), [HELLO] * 3, concurrency=1
    )
    assert {(reply.text, reply.finish, reply.left_out) for reply in replies} == {
        ("Fine.", "stop", ())
    }
    assert [body["max_tokens"] for body in server.requests[1:]] == [4096] * 3


@vllm_kinds
def test_a_reply_that_the_context_cut_short_of_its_cap_is_not_scored(server, kind):
    serve_as_vllm(server, tokens=500, prompt=4000)
    with pytest.raises(ContextError, match=r"at 96 of 1,024 tokens.*--max-model-len"):
        ask(backend_for(kind, "any", server.url), replace(HELLO, max_tokens=1024))


@vllm_kinds
def test_a_cap_above_the_context_harms_no_short_reply(server, kind):
    serve_as_vllm(server, tokens=500)
    assert (
        ask(backend_for(kind, "any", server.url), replace(HELLO, max_tokens=8192)).text == "Fine."
    )


def test_a_thought_that_the_context_cut_is_truncated_with_a_note(server):
    serve_as_vllm(server, tokens=5000)
    reply = ask(backend_for("vllm", "qwen", server.url, effort="low"))
    assert (reply.finish, reply.left_out) == ("length", ("full room to reason",))


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "words",
    [
        "max_tokens: 16434 > 8192, which is the maximum allowed number of output tokens",
        "max_tokens is too large: 16434. This model supports at most 8192 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is "
        "less than the `context_window` for this model",
        "It has a maxOutputTokens value of 16434 but the supported range is from 1 (inclusive) to "
        "8193 (exclusive).",
    ],
)
def test_a_limit_on_output_is_learned_from_its_refusal(server, kind, words):
    server.faults = lambda body: body.get("max_tokens", 0) > 8192 and Fault(400, error_body(words))
    backend = backend_for(kind, "any", server.url)
    assert ask(backend, replace(HELLO, max_tokens=16434)).text == "Fine."
    assert [body["max_tokens"] for body in server.requests] == [16434, 8192]
