"""OPRO, GEPA under a budget, and the controls."""

import asyncio
import re
from collections import Counter
from dataclasses import replace

import pytest

from tests.optimizers.support import TASK, noisy, one
from tests.vml.support import alone, entries_of, last_turn, trace_of
from vmlbench import Dataset, Example, ScoredBatch, Text, UsageError
from vmlbench.methods.contestants import CONTROLS, OPTIMIZERS
from vmlbench.methods.opro import opro

DATA = TASK.load(0, None)


def test_opro_shows_its_trajectory_from_worst_to_best_and_predicts_no_batch(run, server):
    server.respond = lambda b: noisy(b) if "predictive" in str(b) else f"Try [{noisy(b)}] now."
    settings = {"steps": 2, "candidates": 3, "holdout": 6, "test_size": 1}
    stored = one(run, OPTIMIZERS["OPRO"].model_copy(update=settings))
    prompt = [turn for turn in map(last_turn, server.requests) if "square brackets" in turn][-1]
    tried = re.findall(r"Instruction: (Rule \d+\.)\nScore: (.+)", prompt)
    scores = [float(score) for _, score in tried]
    assert len(tried) == 3
    assert scores == sorted(scores) != scores[::-1]
    assert tried[-1][0] == trace_of(stored).steps[0].description
    assert not any(place.startswith("train/") for place in entries_of(stored))


@pytest.mark.parametrize(
    ("reply", "instruction"),
    [
        ("[Add them.]\n\nSo [1 2] gives 3.", "Add them."),
        ("[Give the word that starts with [x].]", "Give the word that starts with [x]."),
        ("Add them.", "Add them."),
    ],
)
def test_opro_takes_the_first_instruction_of_a_reply(reply, instruction):
    async def ask(prompt):
        return reply

    assert asyncio.run(opro("", ScoredBatch([], 0, 1, ""), ask)) == instruction


def test_gepa_ends_when_it_has_nothing_left_to_try(run, server):
    server.respond = noisy
    settings = {"definition": "Rule 100.", "train_size": 6, "test_size": 1, "budget_tokens": 10**6}
    stored = one(run, OPTIMIZERS["GEPA"], settings=settings)
    assert stored.result.metrics["test_accuracy"] == 1
    assert 0 < stored.result.metrics["train_tokens"] < 2000


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_every_optimizer_takes_a_tiny_training_set(name, run):
    settings = {"train_size": 2, "budget_tokens": 1000}
    assert run(alone(TASK, OPTIMIZERS[name]), settings=settings, dry_run=True).estimates[0].calls


def test_gold_and_untrained_differ_by_the_instruction_alone(run, server):
    server.respond = noisy
    task = replace(TASK, load=lambda seed, folder: replace(DATA, gold="Rule 100."))
    gold, untrained = (one(run, CONTROLS[name], task) for name in ("Gold instruction", "Untrained"))
    assert gold.score == 1 > untrained.score
    assert gold.description == "Rule 100."
    prompts = Counter(str(b["messages"]).replace("Rule 100.", "") for b in server.requests)
    assert sum(count == 2 for count in prompts.values()) >= len(DATA.test)
    with pytest.raises(UsageError, match="no gold instruction"):
        one(run, CONTROLS["Gold instruction"])


def test_an_echo_scores_where_the_input_is_an_accepted_answer(run, server):
    examples = [Example("cat", ["hat", "cat"]), Example("dog", "log")]
    task = replace(TASK, load=lambda seed, folder: Dataset(Text(), examples, examples))
    assert one(run, CONTROLS["Echo"], task).score == 0.5
    assert one(run, CONTROLS["Echo"]).result.metrics["test_accuracy"] == 0
    assert not server.requests


def test_shuffling_moves_the_training_targets_alone():
    shuffled = CONTROLS["Shuffled labels"].reduced(DATA)
    before, after = ([example.y for example in data.train] for data in (DATA, shuffled))
    assert before != after
    assert sorted(before) == sorted(after)
    assert [each.shown for each in shuffled.train] == [each.shown for each in DATA.train]
    assert shuffled.test == DATA.test
    assert shuffled == CONTROLS["Shuffled labels"].reduced(DATA)
