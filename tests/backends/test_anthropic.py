import pytest
from msgspec.structs import replace

from tests.backends.support import HELLO, ask, backend_for, error_body
from tests.server import Fault
from vmlbench.backends.base import REASONING_ROOM
from vmlbench.chat import Hints, Message, Request, Usage, user
from vmlbench.errors import ServiceError
from vmlbench.testing.backends import ADD, BLACK_SQUARE

SONNET = "claude-sonnet-5-6"


def text(words):
    return {"type": "text", "text": words}


def test_todays_models_get_no_sampling_settings_or_prefill(hosted):
    turns = (Message("system", ("Be brief.",)), user("Hel", "lo"))
    request = Request(turns, 50, 0.7, prefill="So", stop=("\n", "END"))
    reply = ask(backend_for("anthropic", SONNET, effort="low"), request)
    assert hosted.requests == [
        {
            "model": SONNET,
            "max_tokens": 50 + REASONING_ROOM,
            "system": [text("Be brief.")],
            "messages": [{"role": "user", "content": [text("Hello")]}],
            "output_config": {"effort": "low"},
        }
    ]
    assert (reply.text, reply.left_out) == ("Fine.", ("prefill", "seed", "temperature"))


def test_older_models_keep_what_they_take(hosted):
    backend = backend_for("anthropic", "claude-haiku-4-5")
    hosted.respond = lambda body: " 4"
    assert ask(backend, replace(HELLO, prefill="Output: ")).text == "Output: 4"
    assert hosted.requests[0]["messages"][-1] == {"role": "assistant", "content": "Output:"}
    assert hosted.requests[0]["temperature"] == 0
    ask(backend, replace(HELLO, stop=("\n", "END")))
    assert hosted.requests[1]["stop_sequences"] == ["END"]
    hosted.faults = [
        Fault(400, error_body("This model does not support assistant message prefill."))
    ]
    assert ask(backend, replace(HELLO, prefill="Output: ")).left_out == ("prefill", "seed")


def test_an_empty_reply_is_no_turn(hosted):
    turns = (user("Hello"), Message("assistant", ("",)), user("Again"))
    ask(backend_for("anthropic", SONNET), Request(turns, 9))
    assert hosted.requests[0]["messages"] == [
        {"role": "user", "content": [text("Hello"), text("Again")]}
    ]


def test_thinking_goes_back_unchanged_and_tool_results_share_a_turn(hosted):
    calls = [{"name": "add", "arguments": '{"a":1}'}] * 2
    hosted.respond = lambda body: {"reasoning": "Hm.", "text": "Adding.", "tool_calls": calls}
    backend, request = backend_for("anthropic", SONNET), replace(HELLO, tools=(ADD,))
    reply = ask(backend, request)
    assert (reply.text, reply.reasoning, reply.finish) == ("Adding.", "Hm.", "tool_calls")
    results = [Message("tool", ("1",), tool_call_id=call.id) for call in reply.tool_calls]
    ask(backend, replace(request, messages=(*request.messages, reply.message, *results)))
    _, said, answers = hosted.requests[1]["messages"]
    assert said["content"][0] == {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    assert [block["tool_use_id"] for block in answers["content"]] == ["toolu_0", "toolu_1"]


def test_input_tokens_include_the_cached_ones(hosted):
    usage = {
        "input_tokens": 100,
        "cache_read_input_tokens": 600,
        "cache_creation_input_tokens": 300,
        "output_tokens": 100,
        "output_tokens_details": {"thinking_tokens": 90},
    }
    hosted.faults = [Fault(200, {"content": [], "stop_reason": "max_tokens", "usage": usage})]
    reply = ask(backend_for("anthropic", SONNET))
    assert (reply.usage, reply.finish) == (Usage(1000, 100, 600, 300, 90), "length")


def test_a_refusal_has_its_category_and_a_failure_is_no_reply(hosted):
    hosted.respond = lambda body: {"refusal": "frontier_llm"}
    reply = ask(backend_for("anthropic", SONNET))
    assert (reply.finish, reply.refusal) == ("refusal", "frontier_llm")
    hosted.respond = lambda body: {"text": "4", "finish": "schema_enforcement_failed"}
    with pytest.raises(ServiceError, match="schema_enforcement_failed"):
        ask(backend_for("anthropic", SONNET))


@pytest.mark.parametrize(
    ("repeats", "shared", "marked"), [(500, 1, True), (500, 0, False), (5, 1, False)]
)
def test_only_a_long_shared_prefix_is_marked_for_the_cache(hosted, repeats, shared, marked):
    request = Request((user("An example. " * repeats, "?"),), 9, hints=Hints(shared_parts=shared))
    ask(backend_for("anthropic", SONNET), request)
    blocks = hosted.requests[0]["messages"][0]["content"]
    assert ["cache_control" in block for block in blocks] == ([True, False] if marked else [False])


def test_body_fits_the_sdks_own_request_type(hosted):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    request = Request(
        (Message("system", ("Hi",)), user(BLACK_SQUARE)), 9, stop=("X",), tools=(ADD,)
    )
    ask(backend_for("anthropic", SONNET, effort="low"), request)
    assert hosted.requests[0].keys() <= MessageCreateParamsNonStreaming.__annotations__.keys()
