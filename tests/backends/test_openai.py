import json

import pytest
from msgspec.structs import replace

from tests.backends.support import HELLO, ask, ask_all, backend_for, error_body
from tests.server import Fault
from vmlbench.backends.base import REASONING_ROOM, CapabilityError
from vmlbench.chat import Hints, Message, Request, Usage, user
from vmlbench.errors import ServiceError
from vmlbench.testing.backends import ADD, BLACK_SQUARE


def completion(message, finish="stop", **fields):
    return Fault(200, {"choices": [{"message": message, "finish_reason": finish}], **fields})


def refusing(messages):
    """Refuse the first of these fields that a request has, in the given words."""

    def faults(body):
        said = next((words for field, words in messages.items() if field in body), None)
        return said and Fault(400, error_body(said))

    return faults


def test_compatible_server_gets_only_plain_fields(server):
    ask(backend_for("openai", "any", server.url), replace(HELLO, temperature=0.7, seed=3))
    messages = [{"role": "user", "content": "Hello"}]
    assert server.requests == [
        {"model": "any", "messages": messages, "max_tokens": 50, "temperature": 0.7, "seed": 3}
    ]


@pytest.mark.parametrize(
    ("name", "effort", "sent", "left_out"),
    [
        ("gpt-4o", None, {"temperature": 0, "stop": ["e"]}, ()),
        ("gpt-6-luna", None, {"temperature": 0, "reasoning_effort": "none"}, ("stop",)),
        ("gpt-6-sol", "low", {"reasoning_effort": "low"}, ("temperature",)),
        ("gpt-6-astra", None, {}, ("temperature",)),
    ],
)
def test_known_models_need_no_flags_and_no_refused_call(hosted, name, effort, sent, left_out):
    reply = ask(backend_for("openai", name, effort=effort), replace(HELLO, stop=("e",)))
    (body,) = hosted.requests
    cap = 50 + REASONING_ROOM * ("temperature" in left_out)
    del body["messages"]
    assert body == {"model": name, "max_completion_tokens": cap, "seed": 0, **sent}
    assert (reply.text, reply.left_out) == ("Fin", left_out)


def test_a_new_reasoning_model_is_learned_from_its_refusals(hosted):
    hosted.faults = refusing(
        {
            "reasoning_effort": "Unsupported value: 'reasoning_effort' does not support 'none'.",
            "temperature": "'temperature' is only supported with reasoning_effort 'none'.",
        }
    )
    backend = backend_for("openai", "gpt-7", retries=0)
    replies = ask_all(backend, [replace(HELLO, stop=("X",))] * 5)
    assert {reply.left_out for reply in replies} == {("temperature",)}
    assert hosted.requests[-1]["max_completion_tokens"] == 50 + REASONING_ROOM
    hosted.requests.clear()
    ask(backend, replace(HELLO, stop=("X",)))
    assert len(hosted.requests) == 1


def test_a_proxy_that_wants_the_new_name_of_the_cap_gets_it(server):
    words = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    server.faults = refusing({"max_tokens": words})
    assert ask(backend_for("openai", "mine", server.url)).left_out == ()
    assert server.requests[-1]["max_completion_tokens"] == 50


def test_a_model_that_turns_out_to_reason_gets_room_and_both_calls_are_counted(server):
    def respond(body):
        cut = {"text": "", "finish": "length", "usage": (10, 50)}
        whole = {"text": "4", "usage": (10, 300)}
        return {"reasoning": "Hm."} | (cut if body["max_tokens"] == 50 else whole)

    server.respond = respond
    reply = ask(backend_for("openai", "qwen", server.url, price={"input": 1e6, "output": 1e6}))
    assert (reply.text, reply.usage, reply.cost) == ("4", Usage(20, 350), 370)


def test_room_for_reasoning_yields_to_a_short_context(server):
    server.faults = refusing({"max_tokens": "This model's maximum context length is 4096 tokens."})
    assert ask(backend_for("openai", "qwen", server.url, effort="low")).text == "Fine."


@pytest.mark.parametrize(
    ("message", "reason", "finish", "refusal"),
    [
        ({"content": None}, "stop", "stop", ""),
        ({"content": None}, "content_filter", "refusal", "content_filter"),
        ({"content": None, "refusal": "No."}, "stop", "refusal", "No."),
    ],
)
def test_null_content_is_an_empty_reply_and_is_not_retried(
    server, message, reason, finish, refusal
):
    server.faults = [completion(message, reason)]
    reply = ask(backend_for("openai", "any", server.url))
    assert (reply.text, reply.finish, reply.refusal, len(server.requests)) == (
        "",
        finish,
        refusal,
        1,
    )


@pytest.mark.parametrize("reason", ["abort", "repetition", "insufficient_system_resource", "new"])
def test_an_unknown_or_failed_finish_is_never_a_success(server, reason):
    server.respond = lambda body: {"text": "4", "finish": reason}
    with pytest.raises(ServiceError, match="The reply ended with"):
        ask(backend_for("openai", "any", server.url, retries=1))


def test_usage_counts_cached_and_reasoning_tokens_once(hosted):
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300},
        "completion_tokens_details": {"reasoning_tokens": 90},
    }
    hosted.faults = [completion({"content": "4"}, usage=usage, model="gpt-6-luna-2026-09-01")]
    reply = ask(backend_for("openai", "gpt-6-luna"))
    assert (reply.usage, reply.version) == (Usage(1000, 100, 600, 300, 90), "gpt-6-luna-2026-09-01")
    assert reply.cost == pytest.approx((100 * 0.1 + 600 * 0.01 + 300 * 0.125 + 100 * 0.5) / 1e6)


def test_cost_is_unknown_without_a_price_or_a_usage(hosted):
    assert ask(backend_for("openai", "any", hosted.url)).cost is None
    hosted.faults = [completion({"content": "4"})]
    assert ask(backend_for("openai", "gpt-6-luna")).cost is None


def test_only_a_long_shared_prefix_is_cached_and_its_first_call_goes_alone(hosted):
    long = "An example. " * 500
    shared = [Request((user(long, f"{n}?"),), 9, hints=Hints(shared_parts=1)) for n in range(4)]
    flights = []
    hosted.latency = lambda body: flights.append(hosted.in_flight) or 0.2
    ask_all(backend_for("openai", "gpt-6-luna"), shared)
    assert flights == [1, 1, 2, 3]
    assert hosted.requests[0]["messages"][0]["content"] == [
        {"type": "text", "text": long, "prompt_cache_breakpoint": {"mode": "explicit"}},
        {"type": "text", "text": "0?"},
    ]
    hosted.latency = 0
    ask(backend_for("openai", "gpt-6-luna"), Request((user(long),), 9))
    assert hosted.requests[-1]["prompt_cache_options"] == {"mode": "explicit"}
    assert "breakpoint" not in json.dumps(hosted.requests[-1])


def test_tools_with_reasoning_use_responses_and_get_their_reasoning_back(hosted):
    hosted.respond = lambda body: {"tool_calls": [{"name": "add", "arguments": "{oops"}]}
    backend, request = backend_for("openai", "gpt-6-astra"), replace(HELLO, tools=(ADD,))
    reply = ask(backend, request)
    assert (reply.tool_calls[0].arguments, reply.left_out) == ("{oops", ("seed", "temperature"))
    result = Message("tool", ("3",), tool_call_id=reply.tool_calls[0].id)
    ask(backend, replace(request, messages=(*request.messages, reply.message, result)))
    kinds = [item.get("type") for item in hosted.requests[-1]["input"]]
    assert kinds == [None, "reasoning", "function_call", "function_call_output"]


def test_bodies_fit_the_sdks_own_request_types(hosted):
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    first = user("An example. " * 500, BLACK_SQUARE, "?")
    request = Request((first,), 9, stop=("X",), tools=(ADD,), hints=Hints(shared_parts=2))
    for name, schema in [
        ("gpt-6-sol", CompletionCreateParamsNonStreaming),
        ("gpt-6-astra", ResponseCreateParamsNonStreaming),
    ]:
        ask(backend_for("openai", name), request)
        assert hosted.requests[-1].keys() <= schema.__annotations__.keys()


@pytest.mark.parametrize(
    ("owner", "continued"), [("vllm", True), ("llamacpp", True), ("library", False), (None, False)]
)
def test_prefill_goes_only_where_the_reply_is_continued(server, owner, continued):
    server.owner = owner
    server.pages = {} if owner else {"/v1/models": None}
    reply = ask(backend_for("openai", "any", server.url), replace(HELLO, prefill="So: "))
    assert (reply.text, reply.left_out) == (
        ("So: Fine.", ()) if continued else ("Fine.", ("prefill",))
    )
    assert len(server.requests[0]["messages"]) == 1 + continued
    assert ("continue_final_message" in server.requests[0]) == (owner == "vllm")


def test_deepseek_thinks_only_when_asked_and_gets_its_reasoning_back(server):
    plain = ask(backend_for("openai", "deepseek-flash", server.url, service="deepseek"))
    assert (server.requests[0]["thinking"], plain.left_out) == ({"type": "disabled"}, ("seed",))
    call = {"id": "c", "function": {"name": "add", "arguments": "{}"}}
    server.faults = [completion({"reasoning_content": "Hm.", "tool_calls": [call]}, "tool_calls")]
    backend = backend_for("openai", "deepseek-flash", server.url, service="deepseek", effort="high")
    reply = ask(backend)
    assert reply.left_out == ("seed", "temperature")
    ask(backend, replace(HELLO, messages=(*HELLO.messages, reply.message)))
    assert server.requests[-1]["messages"][1]["reasoning_content"] == "Hm."


def test_openrouter_keeps_to_one_provider_and_reports_it_with_its_cost(server):
    server.faults = [
        Fault(200, error_body("Provider returned error", code=429)),
        Fault(404, error_body("No endpoints found that can handle the requested parameters.")),
        completion({"content": "4"}, model="llama", provider="Groq", usage={"cost": 0.25}),
    ]
    options = {"provider": {"only": ["groq"]}}
    reply = ask(backend_for("openai", "llama", server.url, service="openrouter", options=options))
    assert (reply.version, reply.cost, reply.left_out) == ("llama via Groq", 0.25, ("seed",))
    routing = {"only": ["groq"], "allow_fallbacks": False, "require_parameters": True}
    assert server.requests[-1]["provider"].items() >= routing.items()


@pytest.mark.parametrize(
    ("status", "words", "capability"),
    [
        (400, "llama is not a multimodal model", "images"),
        (400, "At most 1 image(s) may be provided in one prompt.", "images"),
        (400, "Invalid content type. image_url is only supported by certain models.", "images"),
        (404, "No endpoints found that support image input", "images"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice to be set', "tools"),
        (404, "No endpoints found that support tool use.", "tools"),
    ],
)
def test_a_refused_capability_is_named(server, status, words, capability):
    server.faults = [Fault(status, error_body(words))]
    with pytest.raises(CapabilityError) as caught:
        ask(
            backend_for("openai", "any", server.url),
            Request((user(BLACK_SQUARE),), 9, tools=(ADD,)),
        )
    assert caught.value.capability == capability


def test_half_a_character_is_replaced_not_retried(server):
    server.respond = lambda body: "4 \ud83d"
    assert ask(backend_for("openai", "any", server.url, retries=0)).text == "4 ?"


@pytest.mark.parametrize(
    "body",
    [
        error_body("temperature must be in [0, 1]."),
        error_body("Unsupported role. Input: {'seed': 0, 'temperature': 0}"),
        {"detail": [{"msg": "Unknown role", "input": {"temperature": 0}}]},
    ],
)
def test_a_setting_that_an_error_only_mentions_is_kept(server, body):
    server.faults = [Fault(400, body)]
    backend = backend_for("openai", "any", server.url)
    with pytest.raises(ServiceError, match="rejected"):
        ask(backend)
    assert ask(backend).left_out == ()
