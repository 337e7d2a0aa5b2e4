import asyncio
import json
from functools import partial

import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from tests.server import text_of
from vmlbench import LLMSampler
from vmlbench.errors import ServiceError, UsageError

SPACE = {
    "rate": FloatDistribution(0.001, 1, log=True),
    "depth": IntDistribution(2, 8, step=2),
    "norm": CategoricalDistribution([None, "batch"]),
}


def objective(trial):
    trial.suggest_categorical("norm", [None, "batch"])
    return trial.suggest_float("rate", 0.001, 1, log=True) * trial.suggest_int(
        "depth", 2, 8, step=2
    )


def proposal(rate=0.5, depth=4):
    return json.dumps({"rate": rate, "depth": depth, "norm": None})


@pytest.fixture
def server(server):
    server.respond = lambda body: proposal()
    return server


@pytest.fixture
def sampler(spec):
    return partial(LLMSampler, spec)


def last_prompt(server):
    return "\n".join(map(text_of, server.requests[-1]["messages"]))


def test_the_llm_proposes_each_trial_and_hears_its_value(sampler, server):
    llm = sampler(description="A tiny net.", search_space=SPACE, n_trials=2)
    study = optuna.create_study(sampler=llm, direction="maximize")

    async def in_a_notebook():
        study.optimize(objective, n_trials=2)

    asyncio.run(in_a_notebook())
    assert [trial.params for trial in study.trials] == [json.loads(proposal())] * 2
    for words in ("A tiny net.", "2 trials", "highest", "in steps of 2", "objective value = 2."):
        assert words in last_prompt(server)


def test_without_a_space_the_first_trial_is_random(sampler, server):
    study = optuna.create_study(sampler=sampler())
    study.optimize(objective, n_trials=2)
    assert len(server.requests) == 1
    assert str(study.trials[0].params["rate"]) in last_prompt(server)
    assert study.trials[1].value == 2


def test_three_bad_replies_spend_the_trial_and_the_study_goes_on(sampler, server):
    replies = iter([proposal(rate=2), proposal(depth=3), proposal(rate=7), proposal()])
    server.respond = lambda body: next(replies)
    study = optuna.create_study(sampler=sampler(search_space=SPACE))
    study.optimize(objective, n_trials=2)
    assert [trial.state for trial in study.trials] == [TrialState.PRUNED, TrialState.COMPLETE]
    assert len(study.trials[0].user_attrs["llm_replies"]) == 3
    assert "not 7" in last_prompt(server)


def test_a_stored_study_goes_on_with_its_conversation(sampler, server, tmp_path):
    server.respond = lambda body: f"Analysis: a hunch.\nOutput: {proposal()}"
    for _ in range(2):
        study = optuna.create_study(
            study_name="net",
            storage=f"sqlite:///{tmp_path / 'study.db'}",
            load_if_exists=True,
            sampler=sampler(search_space=SPACE, reasoning=True),
        )
        study.optimize(objective, n_trials=1)
    assert "a hunch" in last_prompt(server)
    assert server.requests[0]["seed"] != server.requests[1]["seed"]


def test_a_parallel_trial_is_shown_those_that_are_running(sampler, server):
    study = optuna.create_study(sampler=sampler(search_space=SPACE))
    study.ask(SPACE)
    study.ask(SPACE)
    assert "still running" in last_prompt(server)


def test_a_proposal_is_never_swapped_for_a_random_value(sampler):
    study = optuna.create_study(sampler=sampler(search_space=SPACE))
    with pytest.raises(UsageError, match="'rate'"):
        study.ask().suggest_float("rate", 0.001, 0.1, log=True)


def test_mistakes_are_found_before_any_call(sampler, server):
    with pytest.raises(UsageError, match="Did you mean 'reasoning'"):
        sampler(reasonning=True)
    with pytest.raises(UsageError, match="memory"):
        sampler(memory="short")
    with pytest.raises(UsageError, match="one objective"):
        optuna.create_study(sampler=sampler(), directions=["minimize"] * 2).ask(SPACE)
    assert not server.requests


def test_a_cap_holds_over_a_studys_trials_and_starts(sampler, server, tmp_path):
    for _ in range(2):
        study = optuna.create_study(
            study_name="net",
            storage=f"sqlite:///{tmp_path / 'study.db'}",
            load_if_exists=True,
            sampler=sampler(search_space=SPACE, max_calls=3),
        )
        with pytest.raises(ServiceError, match="--max-calls 3"):
            study.optimize(objective, n_trials=5)
    assert len(server.requests) == 3


def test_a_named_study_that_is_made_again_pays_only_where_it_differs(sampler, server, tmp_path):
    def values(function):
        llm = sampler(search_space=SPACE, results=tmp_path)
        study = optuna.create_study(study_name="net", sampler=llm)
        study.optimize(function, n_trials=3)
        assert all(len(trial.user_attrs["llm_replies"]) == 1 for trial in study.trials)
        return [trial.value for trial in study.trials]

    assert values(objective) == values(objective)
    assert len(server.requests) == 3
    values(lambda trial: objective(trial) + 1)
    assert len(server.requests) == 3 + 2
