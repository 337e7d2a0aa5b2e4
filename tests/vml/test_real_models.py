"""Every suite, as small as its settings allow, on real models in this process."""

import pytest

from tests.vml.support import SUITES, entries_of

pytest.importorskip("transformers")

IMAGE_TASKS = {"pneumonia", "mnist"}
TASKS = {arm.task.name for suite in SUITES.values() for arm in suite.arms}
TINY = {
    "steps": 1,
    "train_size": 2,
    "test_size": 1,
    "learner_tokens": 12,
    "optimizer_tokens": 12,
    "prefill": True,
}


def check(summary, suites, tasks):
    assert {each.result.status for each in summary.runs} == {"complete"}
    wanted = {
        (arm.task.name, arm.method.name)
        for name in suites
        for arm in SUITES[name].arms
        if arm.task.name in tasks
    }
    assert {(each.manifest.task, each.manifest.method) for each in summary.runs} == wanted
    replies = [e.reply for each in summary.runs for e in entries_of(each).values() if e.reply]
    assert all(reply.usage.input for reply in replies)
    assert len({reply.text for reply in replies}) > 2


def test_text_suites_run_on_a_text_model(run):
    summary = run(
        *SUITES,
        model="hf:HuggingFaceTB/SmolLM2-135M-Instruct",
        task=sorted(TASKS - IMAGE_TASKS),
        seeds=1,
        settings=TINY | {"members": 2, "instruction_tokens": 12},
    )
    check(summary, SUITES, TASKS - IMAGE_TASKS)
    chosen = {each.manifest.settings.get("tool_protocol") for each in summary.runs}
    assert chosen == {None, "fenced"}
    assert {each.manifest.settings.get("ranking") for each in summary.runs} == {None, "likelihood"}


def test_image_suites_run_on_a_vision_model(run, shared):
    pytest.importorskip("torchvision")
    suites = ["vml-vs-icl", "priors", "patterns"]
    summary = run(
        *suites,
        model="hf:HuggingFaceTB/SmolVLM-256M-Instruct",
        task=sorted(IMAGE_TASKS),
        seeds=1,
        settings=TINY,
        data_dir=shared / "data",
    )
    check(summary, suites, IMAGE_TASKS)
