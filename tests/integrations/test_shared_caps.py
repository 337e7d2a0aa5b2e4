"""Clones of an estimator, and copies of a sampler, spend from one cap."""

import pickle

import numpy as np
import optuna
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from tests.player import play
from vmlbench import LLMSampler, ServiceError, UsageError, VMLRegressor

X = np.random.default_rng(0).uniform(0, 2, (20, 1))
Y = 3 * X[:, 0] + 4
CAPS = {"learner_tokens": 100, "optimizer_tokens": 100}


@pytest.fixture
def priced(tmp_path, spec, server):
    """Return a models file by which each call costs this many dollars."""
    server.respond = lambda body: {"text": play(body), "usage": (1, 100)}

    def write(dollars):
        path = tmp_path / "models.toml"
        path.write_text(f'["{spec}"]\nprice = {{input = 0, output = {dollars * 1e4}}}', "utf-8")
        return path

    return write


@pytest.mark.filterwarnings("ignore")
def test_cross_validation_keeps_to_one_cap_over_processes_and_starts(spec, server, results, priced):
    options = {"results": results, "run_options": {"models_file": priced(0.01)}}
    for n_jobs in (2, 1):
        model = make_pipeline(VMLRegressor(spec, epochs=1, max_cost=0.505, **CAPS, **options))
        scores = cross_val_score(model, X, Y, cv=5, n_jobs=n_jobs)
        assert server.answered == 50
    assert np.isnan(scores).any()


def test_another_estimator_has_a_cap_of_its_own(spec, server, results):
    first = VMLRegressor(spec, epochs=1, max_calls=15, results=results).fit(X[:10], Y[:10])
    with pytest.raises(ServiceError, match="max-calls 15"):
        clone(first).fit(X[5:15], Y[5:15])
    VMLRegressor(spec, epochs=1, max_calls=15, results=results).fit(X[10:], Y[10:])
    assert server.answered == 15 + 11


def test_small_fits_add_up_to_the_question(spec, server, results, priced):
    options = {"results": results, "run_options": {"models_file": priced(0.4)}}
    regressor = VMLRegressor(spec, epochs=1, **CAPS, **options)
    clone(regressor).fit(X[:10], Y[:10])
    with pytest.raises(UsageError, match=r"on top of \$4.40 so far.*max_cost="):
        clone(regressor).fit(X[10:], Y[10:])
    assert server.answered == 11


@pytest.mark.parametrize(
    ("cap", "error", "calls"), [({"max_cost": 3.5}, ServiceError, 3), ({}, UsageError, 10)]
)
def test_a_sampler_and_its_copy_stop_at_the_cap_or_the_question(
    spec, server, results, priced, cap, error, calls
):
    space = {"x": optuna.distributions.FloatDistribution(0, 1)}
    options = {"models_file": priced(1), "results": results, "optimizer_tokens": 100}
    server.respond = lambda body: {"text": '{"x": 0.5}', "usage": (1, 100)}
    sampler = LLMSampler(spec, search_space=space, **options, **cap)
    for each in (sampler, pickle.loads(pickle.dumps(sampler))):
        with pytest.raises(error, match="max-cost"):
            optuna.create_study(sampler=each).optimize(lambda t: t.suggest_float("x", 0, 1), 300)
    assert server.answered == calls
