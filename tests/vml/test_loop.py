from statistics import fmean

import pytest

from tests.player import play, text_of
from vmlbench.methods.trace import Trace
from vmlbench_suites.vml.tasks.regression import LINEAR

ONE = {"task": "linear", "method": "vml", "seeds": 1}
DATA = LINEAR.load(0, None)


def is_optimizer(body):
    return "Descriptions:" in text_of(body["messages"][-1])


def test_the_optimizer_sees_the_batch_and_its_one_previous_exchange(run, server):
    trace = Trace.read(run("llms", **ONE).runs[0].details())
    calls = list(filter(is_optimizer, server.requests))
    assert [len(body["messages"]) for body in calls] == [1] + [3] * 19
    assert {body["temperature"] for body in calls} == {0.7}
    earlier, reply, prompt = map(text_of, calls[12]["messages"])
    assert earlier == text_of(calls[11]["messages"][-1])
    assert reply == play(calls[11])
    assert f"{LINEAR.settings['definition']}\n{trace.steps[11].description}\n" in prompt
    for example, prediction in zip(DATA.train[20:30], trace.steps[12].predictions, strict=True):
        assert f"Input: {example.shown} | Prediction: {prediction} | Target: {example.y}" in prompt
    assert "loss" not in prompt


def test_the_learner_is_greedy_and_gets_its_input_last(run, server):
    run("llms", settings={"prior": "It is smooth."}, **ONE)
    tests = server.requests[-40:]
    assert {body["temperature"] for body in tests} == {0}
    prompts = [text_of(body["messages"][0]).rpartition("Input: ") for body in tests]
    (shared,) = {prefix for prefix, _, _ in prompts}
    assert f"{LINEAR.settings['definition']}\nIt is smooth.\ny = " in shared
    assert {x for _, _, x in prompts} == {example.shown for example in DATA.test}


def test_classification_trains_for_five_epochs(run):
    assert run("llms", task="circles", method="vml", seeds=1).calls == 50 * 11 + 20


def test_icl_holds_the_whole_training_set(run, server):
    assert run("vml-vs-icl", **ONE | {"method": "icl"}).calls == 40
    prompt = text_of(server.requests[0]["messages"][0])
    assert all(f"\n{example.shown} -> {example.y}\n" in prompt for example in DATA.train)


def test_an_unclear_reply_is_asked_again_with_a_corrective_turn(run, server):
    server.respond = lambda body: "Output: 7" if len(body["messages"]) == 3 else "Hard to say."
    summary = run("vml-vs-icl", **ONE | {"method": "icl"})
    assert summary.calls == 80
    assert summary.runs[0].result.metrics["unanswered"] == 0
    assert text_of(server.requests[-1]["messages"][1]) == "Hard to say."


def test_silence_scores_as_the_training_mean_and_the_optimizer_is_told(run, server):
    cut_off = {"text": "Output: 7", "finish": "length"}
    server.respond = lambda body: play(body) if is_optimizer(body) else cut_off
    summary = run("llms", settings={"steps": 1}, **ONE)
    assert summary.calls == 3 * (10 + 40) + 1
    mean = fmean(example.y for example in DATA.train)
    metrics = summary.runs[0].result.metrics
    assert metrics["test_mse"] == pytest.approx(fmean((e.y - mean) ** 2 for e in DATA.test))
    assert metrics["unanswered"] == metrics["truncated"] == 1
    (update,) = filter(is_optimizer, server.requests)
    assert text_of(update["messages"][0]).count("Prediction: no answer") == 10


def test_an_optimizer_with_no_description_leaves_the_old_one(run, server):
    def respond(body):
        return "Hmm." if is_optimizer(body) and len(body["messages"]) > 1 else play(body)

    server.respond = respond
    first, second = Trace.read(run("llms", settings={"steps": 2}, **ONE).runs[0].details()).steps
    assert (second.description, second.kept) == (first.description, "no reply")
    assert len(list(filter(is_optimizer, server.requests))) == 1 + 3


def test_a_holdout_keeps_only_better_updates_and_is_never_shown(run, server):
    summary = run("llms", settings={"candidates": 3, "holdout": 20, "epochs": 1}, **ONE)
    steps = Trace.read(summary.runs[0].details()).steps
    assert summary.calls == 8 * (10 + 3 + 3 * 20) + 40
    scores = [step.holdout_score for step in steps]
    assert scores == sorted(scores, reverse=True)
    assert {step.kept for step in steps} == {"", "no better"}
    assert max(position for step in steps for position in step.batch) == 79


def test_an_overflow_is_stored_as_null_with_its_reason(run, server):
    server.respond = lambda body: "Output: 1e200"
    result = run("vml-vs-icl", **ONE | {"method": "icl"}).runs[0].result
    assert (result.status, result.metrics["test_mse"]) == ("complete", None)
    assert "test_mse" in result.reason


def test_a_runaway_update_does_not_fill_the_context_when_it_is_asked_again(run, server):
    def respond(body):
        runaway = {"text": "Input: 1.9 " * 2000, "finish": "length"}
        return runaway if is_optimizer(body) else "Output: 1"

    server.respond = respond
    (stored,) = run("llms", **ONE, settings={"steps": 1, "test_size": 1}).runs
    assert Trace.read(stored.details()).steps[0].kept == "no reply"
    *_, last = filter(is_optimizer, server.requests)
    assert [len(text_of(turn)) for turn in last["messages"][1::2]] == [1000] * 2
