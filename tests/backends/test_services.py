"""What real services leave out, spell differently, refuse and charge."""

import pytest
from msgspec.structs import replace

from tests.backends.support import HELLO, ask, backend_for, error_body
from tests.server import Fault
from vmlbench.backends.base import REASONING_ROOM
from vmlbench.backends.gateway import Gateway
from vmlbench.backends.usage import read_usage
from vmlbench.chat import Usage
from vmlbench.errors import ModelUnavailableError, ServiceError

PRICE = {"input": 1e6, "output": 1e6}
FORMATS = {
    "chat": (("openai", "any"), {}, ("prompt_tokens", "completion_tokens")),
    "messages": (("anthropic", "any"), {}, ("input_tokens", "output_tokens")),
    "responses": (("openai", "gpt-6-sol"), {"effort": "max"}, ("input_tokens", "output_tokens")),
}


def answering(server, **fields):
    server.respond = lambda body: {"text": "4", "fields": fields}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("counts", "total", "known"),
    [
        (None, None, None),
        ((None, None), None, None),
        ((0, 0), 0, None),
        ((100, None), None, None),
        ((None, 20), None, None),
        ((None, None), 120, None),
        ((-1, "n/a"), [], None),
        ((100, None), 120, 120),
        ((100, 0), 120, 120),
        ((None, 20), 120, 120),
        ((100, 20), None, 120),
        ((100, 20), 0, 120),
        ((100.0, "20"), 120, 120),
        ((100, 20), 1020, 1020),
    ],
)
def test_a_reply_is_kept_whatever_its_counts(server, form, counts, total, known):
    model, settings, names = FORMATS[form]
    nulls = dict.fromkeys(["prompt_tokens_details", "output_tokens_details", "cost"])
    usage = counts and dict(zip(names, counts, strict=True), total_tokens=total, **nulls)
    answering(server, usage=usage, model=None)
    reply = ask(backend_for(*model, server.url, price=PRICE, retries=0, **settings))
    assert (reply.text, reply.cost, reply.usage.is_known) == ("4", known, bool(known))


@pytest.mark.parametrize(
    ("more", "usage"),
    [
        ({"total_tokens": 120, "reasoning_tokens": 15}, Usage(100, 20, reasoning=15)),
        ({"total_tokens": 135, "reasoning_tokens": 15}, Usage(100, 35, reasoning=15)),
        ({"reasoning_tokens": 500}, Usage(100, 520, reasoning=500)),
        ({"total_tokens": 120, "cache_read_input_tokens": 80}, Usage(100, 20, cache_read=80)),
    ],
)
def test_each_token_is_counted_once(more, usage):
    assert read_usage({"prompt_tokens": 100, "completion_tokens": 20, **more}) == usage


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("reason", "output", "finish"),
    [
        *[(word, 3, "stop") for word in ("STOP", "end_turn", "stop_sequence", "COMPLETE", "eos")],
        *[(word, 9, "length") for word in ("MAX_TOKENS", "model_length", "", None)],
        *[(word, 3, "refusal") for word in ("SAFETY", "content_filter: PROHIBITED_CONTENT")],
        ("", 3, "stop"),
        (None, 3, "stop"),
    ],
)
def test_each_spelling_of_a_finish_is_read(server, kind, reason, output, finish):
    server.respond = lambda body: {"text": "4", "finish": reason, "usage": (5, output)}
    assert ask(backend_for(kind, "any", server.url), replace(HELLO, max_tokens=9)).finish == finish


@pytest.mark.parametrize("reason", ["", None])
def test_a_reply_with_neither_a_finish_nor_a_count_is_asked_for_again(server, reason):
    replies = iter([{"text": "4.2", "finish": reason, "fields": {"usage": None}}, "4.25"])
    server.respond = lambda body: next(replies)
    assert ask(backend_for("openai", "any", server.url)).text == "4.25"


def test_mistrals_thinking_parts_are_reasoning(server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Output: 5"}]}
    message = {"content": [thought, {"type": "text", "text": "4"}]}
    answering(server, choices=[{"message": message, "finish_reason": "stop"}])
    reply = ask(backend_for("openai", "any", server.url))
    assert (reply.text, reply.reasoning) == ("4", "Output: 5")


@pytest.mark.parametrize("setting", ["seed", "temperature", "stop", "reasoning_effort"])
@pytest.mark.parametrize(
    "words",
    [
        'Invalid JSON payload received. Unknown name "NAME": Cannot find field.',
        "Unrecognized request argument supplied: NAME",
        "Argument not supported on this model: NAME",
        "property 'NAME' is unsupported",
        "Invalid parameter: NAME",
        "NAME: Extra inputs are not permitted",
        "Additional properties are not allowed ('NAME' was unexpected)",
        "extraneous key [NAME] is not permitted",
        "`NAME` cannot be used with this model",
        "This model does not accept NAME.",
        "该模型不支持NAME参数",
        "Unknown fields:\nNAME",
        '{"detail": [{"type": "extra_forbidden", "loc": ["body", "NAME"], "input": 0}]}',
    ],
    ids=lambda words: words[:20],
)
def test_each_wording_of_a_refused_setting_is_understood(server, setting, words):
    said = words.replace("NAME", setting)
    said = said if said.startswith("{") else error_body(said)
    server.faults = lambda body: setting in body and Fault(400, said)
    backend = backend_for("openai", "gpt-4o", server.url, effort="none")
    reply = ask(backend, replace(HELLO, stop=("X",)))
    assert reply.left_out == (setting.removeprefix("reasoning_"),)


@pytest.mark.parametrize(
    ("more", "cost"),
    [
        ({"cost": 0, "is_byok": True}, 0.5),
        ({"cost": 0.025, "is_byok": True}, 0.525),
        ({"cost": 0.5, "is_byok": False}, 0.5),
        ({"cost": 0, "is_byok": True, "cost_details": None}, None),
    ],
)
def test_openrouters_cost_includes_what_the_users_own_key_paid(server, more, cost):
    usage = {"prompt_tokens": 9, "completion_tokens": 1}
    usage["cost_details"] = {"upstream_inference_cost": 0.5}
    answering(server, provider="Groq", usage=usage | more)
    assert ask(backend_for("openai", "any", server.url, service="openrouter")).cost == cost


@pytest.mark.parametrize("status", [402, 200])
def test_only_openrouters_hold_on_credit_is_waited_out(server, status):
    def refusal(source):
        body = error_body("Out of credits.", code=402, metadata={"limit_source": source})
        return Fault(status, body)

    server.faults = [refusal("openrouter_in_flight_budget")]
    assert ask(backend_for("openai", "any", server.url)).text == "Fine."
    server.faults = [refusal("openrouter_credits")]
    with pytest.raises(ModelUnavailableError, match="balance"):
        ask(backend_for("openai", "any", server.url))


def test_a_call_above_the_limit_per_minute_is_not_retried(hosted):
    words = (
        "Request too large for gpt-4o in organization org-1 on tokens per min (TPM): Limit 30000, "
        "Requested 45000. The input or output tokens must be reduced in order to run successfully."
    )
    hosted.faults = lambda body: Fault(429, error_body(words, code="rate_limit_exceeded"))
    with pytest.raises(ServiceError, match="Raise that limit"):
        ask(backend_for("openai", "gpt-4o"))
    assert len(hosted.requests) == 1


@pytest.mark.parametrize(
    ("asked", "served", "planned", "paid"),
    [
        (None, "default", 1, 1),
        (None, "priority", 1, 2),
        ("flex", "flex", 0.5, 0.5),
        ("flex", None, 0.5, 0.5),
        ("fast", "priority", 2, 2),
        ("priority", "default", 2, 1),
    ],
)
@pytest.mark.parametrize("effort", [None, "max"])
def test_the_service_tier_sets_the_price(hosted, effort, asked, served, planned, paid):
    answering(hosted, service_tier=served)
    standard = backend_for("openai", "gpt-6-sol").list_price()
    options = {"service_tier": asked} if asked else {}
    backend = backend_for("openai", "gpt-6-sol", effort=effort, options=options)
    assert Gateway(backend).price.output == planned * standard.output
    reply = ask(backend)
    assert reply.cost == pytest.approx(paid * standard.cost(reply.usage))


def test_claudes_fast_mode_costs_more(hosted):
    answering(hosted, usage={"input_tokens": 10**6, "output_tokens": 10**6, "speed": "fast"})
    assert ask(backend_for("anthropic", "claude-opus-5-6", options={"speed": "fast"})).cost == 48


@pytest.mark.parametrize("at_url", [True, False])
def test_a_server_that_ignores_prefill_gives_its_text_once(hosted, at_url):
    whole = "The capital of France is Paris."
    answering(hosted, content=[{"type": "text", "text": whole}])
    backend = backend_for("anthropic", "claude-haiku-4-5", hosted.url if at_url else None)
    assert ask(backend, replace(HELLO, prefill="The capital of France")).text == whole


def test_no_prefill_is_put_before_a_reply_that_a_server_began_anew(server):
    reply = ask(backend_for("anthropic", "any", server.url), replace(HELLO, prefill="Output: "))
    assert (reply.text, reply.left_out) == ("Fine.", ("prefill", "seed"))


@pytest.mark.parametrize(
    ("name", "effort", "sent", "noted"),
    [
        ("claude-sonnet-5-6", "none", {"effort": "low"}, True),
        ("claude-sonnet-5-6", "minimal", {"effort": "low"}, True),
        ("claude-sonnet-5-6", "max", {"effort": "max"}, False),
        ("claude-haiku-4-5", "none", None, False),
        ("claude-haiku-4-5", "minimal", None, True),
    ],
)
def test_claude_gets_no_effort_that_it_lacks(hosted, name, effort, sent, noted):
    reply = ask(backend_for("anthropic", name, effort=effort))
    (body,) = hosted.requests
    assert (body.get("output_config"), "effort" in reply.left_out) == (sent, noted)


@pytest.mark.parametrize(
    ("name", "thinking", "room", "has_temperature"),
    [
        ("claude-haiku-4-5", "disabled", 0, True),
        ("claude-haiku-4-5", "enabled", REASONING_ROOM, False),
        ("claude-sonnet-5", "disabled", 0, False),
    ],
)
def test_disabled_thinking_is_no_reasoning(hosted, name, thinking, room, has_temperature):
    ask(backend_for("anthropic", name, options={"thinking": {"type": thinking}}))
    (body,) = hosted.requests
    assert (body["max_tokens"], "temperature" in body) == (50 + room, has_temperature)


@pytest.mark.parametrize(
    ("model", "limit"),
    [
        (("anthropic", "claude-haiku-4-5"), 100),
        (("anthropic", "claude-sonnet-4-5-20250929", "http://127.0.0.1:8000"), 100),
        (("openai", "anthropic/claude-haiku-4.5", "http://127.0.0.1:8000/v1"), 100),
        (("anthropic", "claude-sonnet-5-6"), 600),
        (("anthropic", "qwen", "http://127.0.0.1:8000"), None),
    ],
)
def test_claudes_limit_on_images_is_known(model, limit):
    assert backend_for(*model).profile().max_images == limit


def test_planning_tells_of_too_many_images_for_claude(run, shared, capsys):
    chosen = {"task": "pneumonia", "method": "icl", "data_dir": shared / "data", "seeds": 1}
    (row,) = run("vml-vs-icl", model="anthropic:claude-haiku-4-5", dry_run=True, **chosen).estimates
    assert (row.runs, row.calls) == (0, 0)
    assert "takes 100 images in a call, and this run sends 101" in capsys.readouterr().err
