"""The prompts ask for all that the parsers need, and a reply's extras change no score."""

import re

import pytest

from tests.player import play, text_of
from tests.vml.support import alone, last_turn, trace_of, updates
from vmlbench.methods.vml import VML
from vmlbench_suites.vml.tasks.regression import LINEAR
from vmlbench_suites.vml.tasks.text import FEMALE

SHORT = VML(steps=3, test_size=4)


def obey(body):
    """Knows first names, takes no prefill, and writes a field only if the prompt quotes it."""
    prompt = last_turn(body)
    if name := re.search(r"Input: (\w+)$", prompt):
        label = int(name[1] in FEMALE and "women" in prompt)
        return (
            f"It follows the rule.\nOutput: {label}" if '"Output: 0"' in prompt else str(label) * 2
        )
    return " ".join([*re.findall(r'"([^"]+:)"', prompt), "Men are class 0, and women class 1."])


@pytest.mark.parametrize("suite", ["quickstart", "beyond"])
def test_brief_prompts_teach_a_model_that_takes_no_prefill(run, server, suite):
    server.respond = obey
    summary = run(suite, task="names", method="vml", seeds=1)
    (brief,) = (each for each in summary.runs if each.manifest.settings["prompt_set"] == "brief")
    assert brief.result.spending["optimizer"].left_out == ["prefill"]
    assert not brief.result.spending["optimizer"].failures
    assert brief.result.metrics["test_accuracy"] == 1


@pytest.mark.parametrize(
    ("suite", "learner", "optimizer"),
    [
        ("llms", ["step by step", "last line"], ["step by step", "explicit", "not as a symbol"]),
        ("chinese", ["一步一步", "最后一行"], ["一步一步", "明确", "不是符号"]),
    ],
)
def test_prompts_ask_for_steps_and_numbers(run, server, suite, learner, optimizer):
    run(suite, task="linear", seeds=1, settings={"steps": 1, "test_size": 1})
    first, update = last_turn(server.requests[0]), last_turn(server.requests[10])
    assert all(words in first for words in learner)
    assert all(words in update for words in optimizer)


def test_keep_it_unchanged_keeps_the_description(run, server):
    def respond(body):
        if "Descriptions:" not in last_turn(body):
            return play(body)
        is_first = len(body["messages"]) == 1
        text = "y = 3.00 * x + 4.00" if is_first else "Keep it unchanged."
        return f"Reasoning: It fits.\nNew Pattern Descriptions: {text}"

    server.respond = respond
    for update in ("rewrite", "append"):
        (stored,) = run(alone(LINEAR, SHORT), settings={"update": update}).runs
        trace = trace_of(stored)
        assert [step.kept for step in trace.steps] == ["", "no change wanted", "no change wanted"]
        assert trace.description == "y = 3.00 * x + 4.00"
        assert stored.result.metrics["test_mse"] == pytest.approx(0)
    assert len(updates(server)) == 2 * 3


def test_the_form_of_a_reply_is_no_description(run, server):
    server.respond = lambda body: text_of(body["messages"][0]).splitlines()[-1]
    (stored,) = run(alone(LINEAR, VML(steps=1, test_size=1))).runs
    assert trace_of(stored).steps[0].kept == "no reply"


def test_a_copy_of_the_prompt_after_the_answer_changes_nothing(run, server, tmp_path):
    (plain,) = run(alone(LINEAR, SHORT)).runs
    sent, server.requests = server.requests, []

    def ramble(body):
        instructions = last_turn(body).splitlines()[0]
        return f"{play(body)}\n\n{instructions}\nOutput: 99\nNew Pattern Descriptions: y = 0"

    server.respond = ramble
    (rambling,) = run(alone(LINEAR, SHORT), results=tmp_path / "rambling").runs
    assert rambling.details() == plain.details()
    assert sorted(map(str, server.requests)) == sorted(map(str, sent))
