import pickle

import optuna
import pytest
from optuna.distributions import FloatDistribution
from optuna.testing import pytest_samplers

from tests.server import Fault, text_of
from vmlbench import TunerSampler
from vmlbench.errors import UsageError

SPACE = {"x": FloatDistribution(-5, 5), "rate": FloatDistribution(0.001, 1, log=True)}


class TestContract(pytest_samplers.BasicSamplerTestCase, pytest_samplers.RelativeSamplerTestCase):
    @pytest.fixture
    def sampler(self):
        return TunerSampler


def height(trial):
    rate = trial.suggest_float("rate", 0.001, 1, log=True)
    return -((trial.suggest_float("x", -5, 5) - 2) ** 2) - (rate - 0.1) ** 2


def study_of(sampler, trials=10, objective=height):
    study = optuna.create_study(sampler=sampler, direction="maximize")
    study.optimize(objective, n_trials=trials, catch=[ValueError])
    return study


def course(study):
    return [trial.params for trial in study.trials]


def test_with_no_model_it_maximises_and_a_copy_goes_on_unchanged():
    whole = study_of(TunerSampler(), 14)
    assert whole.best_value > -0.02
    resumed = pickle.loads(pickle.dumps(study_of(TunerSampler(), 7)))
    resumed.optimize(height, n_trials=7)
    assert course(resumed) == course(whole)


def test_the_llm_hears_the_goal_and_its_advice_is_taken(spec, server):
    server.respond = lambda body: "[2, 0.1]"
    study = study_of(TunerSampler(spec, description="A tiny net.", search_space=SPACE))
    [prompt] = (text_of(request["messages"][0]) for request in server.requests)
    best = max(trial.value for trial in study.trials[:4])
    for words in ("A tiny net.", "highest objective value", f"gave {best:.4g}, "):
        assert words in prompt
    assert study.best_params == {"x": 2, "rate": 0.1}
    assert study.best_trial.user_attrs["tuner_proposal"]["source"] == "LLM"


def test_a_study_whose_llm_fails_is_the_study_with_none(spec, server):
    server.respond = lambda body: Fault(401)
    with pytest.warns(UserWarning, match="goes on without"):
        study = study_of(TunerSampler(spec), 7)
    assert course(study) == course(study_of(TunerSampler(), 7))
    assert len(server.requests) == 1


@pytest.mark.filterwarnings("ignore:Choices")
def test_conditional_failed_and_pruned_trials():
    def objective(trial):
        if trial.suggest_categorical("kind", [int, float]) is int:
            trial.suggest_int("degree", 1, 3)
            raise ValueError if trial.number % 2 else optuna.TrialPruned
        return height(trial)

    study = study_of(TunerSampler(), 16, objective)
    assert sum(trial.params["kind"] is float for trial in study.trials[6:]) >= 8


def test_running_trials_are_not_proposed_again():
    study = study_of(TunerSampler(search_space=SPACE), 6)
    assert len({tuple(study.ask(SPACE).params.values()) for _ in range(4)}) == 4


def test_several_objectives_and_a_constraint():
    def objective(trial):
        x = trial.suggest_float("x", -10, 10)
        trial.set_constraint("small", x - 2)
        return (x - 1) ** 2, -((x - 3) ** 2)

    study = optuna.create_study(sampler=TunerSampler(), directions=["minimize", "maximize"])
    study.optimize(objective, n_trials=16)
    assert sum(0 <= trial.params["x"] <= 2 for trial in study.trials) >= 5


def test_a_setting_of_the_chat_is_refused():
    with pytest.raises(UsageError, match="Unknown option 'memory'"):
        TunerSampler(memory="chat")
