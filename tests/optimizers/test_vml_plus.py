"""The parts of VML+ for text."""

import asyncio
import random
import re

import pytest

import vmlbench
from tests.optimizers.support import TARGETS, TASK, noisy, one
from tests.vml.support import entries_of, last_turn, trace_of
from vmlbench import UsageError
from vmlbench.methods.parts.base import Proposal
from vmlbench.methods.parts.concise import _sentence
from vmlbench.methods.parts.racing import Race
from vmlbench.methods.vml_plus import VMLPlus

DATA = TASK.load(0, None)
HOLDOUT = DATA.split(20)[1]


def race_step(race, *rights):
    """Each candidate is right on these positions of the holdout. Return the examples it took."""
    seen = [set() for _ in rights]

    async def predict(number, examples):
        positions = [HOLDOUT.index(example) for example in examples]
        seen[number].update(positions)
        return [HOLDOUT[n].y ^ (n not in rights[number]) for n in positions]

    async def choose():
        proposals = [Proposal("text", str(sorted(right))) for right in rights]
        return [proposals.index(each) async for each in race.choose(DATA, proposals, predict)]

    return asyncio.run(choose()), [*map(len, seen)]


def test_a_race_drops_the_weak_early_and_holds_the_leader_from_the_first_round():
    taken, tried = race_step(Race(20, 4, 0), range(2), range(6), range(1, 18), range(0))
    assert (taken, tried) == ([1, 2, 2, 2], [4, 8, 20, 4])


def test_a_challenger_meets_the_errors_first_and_must_lead():
    race = Race(20, 2, 0)
    race_step(race, range(18))
    assert race_step(race, range(1, 18)) == ([], [4])
    assert race_step(race, {*range(17)}) == ([], [8])  # It ties on the first four.
    assert race_step(race, range(19)) == ([0], [20])
    assert race_step(race, range(19)) == ([], [0])
    assert [each.score for each in race.tried] == [0.95, 0.9]


def test_a_race_loses_little_and_saves_much_against_noisy_candidates():
    draws, lost, calls = random.Random(0), 0, 0
    for _ in range(10):
        race, best, scores = Race(20, 4, 0), 0, []
        for _ in range(3):
            skills = [draws.random() for _ in range(4)]
            rights = [{n for n in range(20) if draws.random() < skill} for skill in skills]
            calls += sum(race_step(race, *rights)[1])
            best = max(best, *map(len, rights))
            scores.append(race.score)
        assert scores == sorted(scores)
        lost += best / 20 - race.score
    assert lost / 10 < 0.05
    assert calls < 0.4 * 10 * 3 * 4 * 20


def test_the_optimizer_sees_errors_and_no_call_is_made_twice(run, server):
    server.respond = noisy
    stored = one(run, VMLPlus(steps=2, patience=0, train_size=18, test_size=2))
    first, second = trace_of(stored).steps
    assert (first.predictions, first.score) == ([], None)
    assert re.fullmatch(r"Rule \d+\.(\n\nInput: n\d+\nOutput: [01]){3}", first.description)
    asked = [*map(last_turn, server.requests)]
    mending = [prompt for prompt in asked if "made these errors" in prompt]
    pairs = zip(second.batch, second.predictions, strict=True)
    wrong = [f"n{n}" for n, prediction in pairs if prediction != TARGETS[f"n{n}"]]
    assert set(re.findall(r'For "(n\d+)"', mending[0])) == set(wrong[:3]) != set()
    afresh = next(prompt for prompt in asked if prompt.startswith("Here are solved"))
    assert mending[0].startswith(afresh.partition("What is the task")[0])
    predictions = [str(b["messages"]) for b in server.requests if "predictive" in str(b)]
    assert len(predictions) == len(set(predictions))
    assert "Step 2 (batch" in vmlbench.show(stored.folder)


def test_it_stops_once_the_holdout_has_no_error(run, server):
    server.respond = lambda body: noisy(body) if "predictive" in str(body) else "Rule 100."
    stored = one(run, VMLPlus(steps=50, holdout=6, test_size=2, budget_tokens=10**6))
    assert len(trace_of(stored).steps) == 1
    assert (
        sum(place.startswith("holdout/") and place.endswith("/0") for place in entries_of(stored))
        == 6
    )


@pytest.mark.parametrize(
    ("reply", "sentence"),
    [
        ("Instruction: Add them.\nInput: 1 2", "Add them."),
        ('Sure!\n\n**New instruction:** "Add them."\n\nThis works.', "Add them."),
        ("Instruction:\nDo this:\nadd them.\n\nMore.", "Do this:\nadd them."),
        ('Write "not" after "is"', 'Write "not" after "is"'),
        ("Instruction:", ""),
    ],
)
def test_the_sentence_is_read_from_the_reply(reply, sentence):
    assert _sentence(reply) == sentence


@pytest.mark.parametrize(
    "settings", [{"reuse": False}, {"concise": False}, {"formula": True}, {"guidance": "Be bold."}]
)
def test_settings_that_would_do_nothing_are_refused(settings):
    with pytest.raises(UsageError):
        VMLPlus.with_settings(settings)
