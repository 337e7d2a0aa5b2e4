import asyncio
import json
import math
import pickle
import re
from copy import deepcopy
from functools import partial

import numpy as np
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


def asked(body):
    return re.findall(r"^- (\w+):", text_of(body["messages"][0]), re.MULTILINE)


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


def test_a_proposal_for_another_range_is_asked_again_and_not_drawn(sampler, server):
    trial = optuna.create_study(sampler=sampler(search_space=SPACE)).ask()
    trial.suggest_int("depth", 2, 8, step=2)
    server.respond = lambda body: '{"rate": 0.05}'
    assert trial.suggest_float("rate", 0.001, 0.1, log=True) == 0.05
    assert asked(server.requests[-1]) == ["rate"]
    assert 'already set: {"depth": 4}' in last_prompt(server)
    assert len(trial.study.trials[0].user_attrs["llm_replies"]) == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reasonning": True}, "Did you mean 'reasoning'"),
        ({"max_costs": 1}, "Did you mean 'max_cost'"),
        ({"memory": "short"}, "memory"),
        ({"search_space": {"rate": (0, 1)}}, "FloatDistribution"),
    ],
)
def test_mistakes_are_found_before_any_call(options, words, sampler):
    with pytest.raises(UsageError, match=words):
        sampler(**options)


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


@pytest.mark.parametrize("copy", [deepcopy, lambda study: pickle.loads(pickle.dumps(study))])
def test_a_copied_study_goes_on_under_its_cap(copy, sampler, server):
    study = optuna.create_study(sampler=sampler(search_space=SPACE, max_calls=3))
    study.optimize(objective, n_trials=2)
    with pytest.raises(ServiceError, match="--max-calls 3"):
        copy(study).optimize(objective, n_trials=2)
    assert len(server.requests) == 3
    assert "Trial 2 gave" in last_prompt(server)


def test_a_study_in_a_database_in_memory(sampler):
    study = optuna.create_study(storage="sqlite:///:memory:", sampler=sampler(search_space=SPACE))
    study.optimize(objective, n_trials=2)
    assert [trial.value for trial in study.trials] == [2, 2]


def svc(trial):
    if trial.suggest_categorical("kernel", ["rbf", "poly"]) == "poly":
        return trial.suggest_int("degree", 2, 5)
    return trial.suggest_float("gamma", 0, 1)


def test_the_llm_sets_the_parameters_of_each_branch(sampler, server):
    replies = [
        {"kernel": "poly", "gamma": 0.5},
        {"degree": 3},  # The first trial on this branch asks for it.
        {"kernel": "poly", "gamma": 0.5},  # Refused.
        {"kernel": "poly", "gamma": None, "degree": 4},
        {"kernel": "rbf", "gamma": 0.25, "degree": 5},
        {"kernel": "rbf", "gamma": 0.75},
    ]
    server.respond = lambda body: json.dumps(replies.pop(0))
    study = optuna.create_study(sampler=sampler())
    study.enqueue_trial({"kernel": "rbf", "gamma": 1})
    study.optimize(svc, n_trials=5)
    assert [trial.value for trial in study.trials] == [1, 3, 4, 0.25, 0.75]
    whole = ["kernel", "gamma", "degree"]
    assert list(map(asked, server.requests)) == [whole[:2], ["degree"], *[whole] * 4]
    assert '"degree" is missing' in text_of(server.requests[3]["messages"][-1])
    for words in (
        'degree: an integer from 2 to 5. So far it was used only where kernel is "poly".',
        'Trial 2, run as {"kernel": "poly", "degree": 3}, gave objective value = 3.',
        "Trial 3 gave objective value = 4.",
        'Trial 4, run as {"kernel": "rbf", "gamma": 0.25}, gave',
    ):
        assert words in last_prompt(server)


def test_fixed_parameters_are_told_and_not_asked_for(sampler, server):
    study = optuna.create_study(sampler=sampler(search_space=SPACE))
    study.enqueue_trial({"depth": 8})
    study.optimize(objective, n_trials=1)
    assert study.best_params == {"norm": None, "rate": 0.5, "depth": 8}
    assert list(map(asked, server.requests)) == [["rate", "norm"]]
    assert 'already set: {"depth": 8}' in last_prompt(server)


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
@pytest.mark.parametrize(
    ("choice", "written"), [((64, 32), [64, 32]), (math.inf, "inf"), (max, "max"), (True, True)]
)
def test_a_choice_may_be_any_object(choice, written, sampler, server):
    space = {"pick": CategoricalDistribution(["other", choice])}
    server.respond = lambda body: json.dumps({"pick": written})
    study = optuna.create_study(sampler=sampler(search_space=space))
    for _ in range(2):
        trial = study.ask(space)
        assert trial.params["pick"] is choice
        study.tell(trial, 1)


def test_the_llm_hears_what_a_pruned_trial_reported(sampler, server):
    study = optuna.create_study(sampler=sampler(search_space=SPACE))
    trial = study.ask(SPACE)
    for step in range(101):
        trial.report(1 - step / 1000, step)
    study.tell(trial, state=TrialState.PRUNED)
    study.ask(SPACE)
    assert (
        "it was stopped early. On the way it reported 1 at step 0, 0.975 at step 25, 0.95 at step "
        "50, 0.925 at step 75, 0.9 at step 100."
    ) in last_prompt(server)


def after(values, llm, server, names=None, **directions):
    """Return the numbers of the trials that are shown after these."""
    study = optuna.create_study(sampler=llm, **directions)
    params = json.loads(proposal())
    for each in values:
        more = each if isinstance(each, dict) else {"values": np.atleast_1d(each).tolist()}
        study.add_trial(optuna.create_trial(params=params, distributions=SPACE, **more))
    if names:
        study.set_metric_names(names)
    study.ask(SPACE)
    return list(map(int, re.findall(r"^Trial (\d+)", last_prompt(server), re.MULTILINE)))


def test_a_long_study_shows_its_best_and_its_latest_trials(sampler, server):
    assert after(range(30), sampler(), server) == [*range(1, 31)]
    assert len(server.requests[-1]["messages"]) == 61
    values = [-abs(number - 100) for number in range(1, 301)]
    shown = after(values, sampler(), server, direction="maximize")
    assert shown == [*range(93, 108), *range(286, 301)]
    assert "Of the 300 trials so far" in last_prompt(server)
    assert len(after(values, sampler(shown_trials=0), server)) == 300


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_several_objectives_are_named_and_their_front_is_shown(sampler, server):
    cheat = {"values": [1, 0], "constraints": {"memory": 2.5}}
    values = [(0.9, 5), (0.5, 6), cheat, (0.6, 1), (0.6, 2), (0.1, 9), cheat]
    names, directions = ["accuracy", "seconds"], ["maximize", "minimize"]
    llm = sampler(shown_trials=4)
    assert after(values, llm, server, names, directions=directions) == [1, 4, 6, 7]
    for words in (
        "between the highest accuracy and the lowest seconds",
        "gave accuracy = 0.9, seconds = 5.",
        "It broke the constraint memory by 2.5",
    ):
        assert words in last_prompt(server)
