"""A model's faults are results. A prompt that is too long through no text of its own is not."""

import pytest

import vmlbench
from tests.player import play
from tests.server import Fault, text_of
from vmlbench.registry import Registry

SHORT = {"task": "linear", "method": "vml", "seeds": 1, "settings": {"steps": 3}}
TOO_LONG = Fault(400, {"error": {"message": "This model's maximum context length is 1024 tokens."}})
FILTERED = Fault(400, {"error": {"message": "The prompt was filtered.", "code": "content_filter"}})


def context_of(characters):
    def refuse(body):
        return TOO_LONG if len("".join(map(text_of, body["messages"]))) > characters else None

    return refuse


@pytest.fixture
def completes(run, server, results):
    """Check that a run completes, verifies and is not made again. Return its result."""

    def check(suite="llms", **options):
        (stored,) = run(suite, **options).runs
        assert stored.complete, stored.result.reason
        sent = len(server.requests)
        assert run(suite, rescore=True, **options).complete
        assert len(server.requests) == sent
        assert not any(each.faults for each in vmlbench.verify(results=results))
        return stored.result

    return check


def test_a_description_that_overflows_the_context_is_a_result(completes, server):
    def ramble(body):
        reply = play(body)
        return reply + " And so on." * 300 if "Descriptions:" in reply else reply

    server.respond, server.faults = ramble, context_of(3000)
    result = completes(**SHORT)
    assert result.metrics["unanswered"] == 1
    assert result.spending["optimizer"].failures == {"overflow": 2}


def test_a_failed_reply_that_overflows_when_quoted_back_is_a_result(completes, server):
    server.respond = lambda body: "Let me see. " * 150 if server.answered == 2 else play(body)
    server.faults = context_of(2000)
    result = completes(**SHORT | {"settings": {"steps": 1}})
    assert result.spending["learner"].failures["overflow"] == 1


@pytest.mark.parametrize("characters", [100, 1000], ids=["learner", "optimizer"])
def test_a_prompt_that_is_too_long_by_itself_leaves_the_run_incomplete(run, server, characters):
    server.faults = context_of(characters)
    assert "don't fit the model's context" in run("llms", **SHORT).reason
    server.faults = None
    (stored,) = run("llms", **SHORT).runs
    assert not any(spent.failures for spent in stored.result.spending.values())


def test_gepa_takes_a_holdout_example_that_is_always_filtered(completes, server):
    shown = Registry.installed().tasks["linear"].load(0, None).train[-1].shown
    server.faults = lambda body: FILTERED if f"Input: {shown}" in str(body["messages"]) else None
    result = completes("beyond", task="linear", method="gepa", seeds=1, settings={"budget": 80})
    assert result.spending["learner"].failures["refused"] > 1


def test_a_filtered_input_is_unanswered_and_not_asked_again(completes, server):
    server.faults = [FILTERED]
    result = completes("vml-vs-icl", task="linear", method="icl", seeds=1)
    (spent,) = result.spending.values()
    assert (spent.failures, spent.refusals) == ({"refused": 1}, {"content_filter": 1})
    assert len(server.requests) == spent.calls


@pytest.mark.parametrize(
    "settings",
    [{"history": 2}, {"indirect": True}, {"interpreter": True}, {"formula": True}, {"holdout": 5}],
    ids=str,
)
def test_each_part_of_the_loop_takes_filtered_inputs(completes, server, settings):
    server.faults = lambda body: FILTERED if len(server.requests) % 11 < 2 else None
    completes(**SHORT | {"settings": {"steps": 3, **settings}})
