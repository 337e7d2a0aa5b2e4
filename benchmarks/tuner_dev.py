"""Learn the tuner's portfolios, and measure the tuner, on generated problems alone.

Run from the checkout: python -m benchmarks.tuner_dev [learn] [measure]
The first run fits the tables of `tuner_problems.py` and caches them.
"""

import json
import sys
import time
from functools import cache, partial
from itertools import islice

import numpy as np
import optuna
from msgspec import structs
from sklearn.ensemble import ExtraTreesRegressor

from benchmarks.tuner_problems import DATA_SETS, SPACES, table
from vmlbench.hpo.searchers import LLM, Trial
from vmlbench.hpo.space import Choice, Integer, Logit, Real, uniform_draws
from vmlbench.hpo.tuner.choosing import Chooser
from vmlbench.hpo.tuner.cube import Cube
from vmlbench.hpo.tuner.opening import PORTFOLIOS

# A tree and a forest have the same parameters, and so one portfolio.
FAMILIES = {
    "tree or forest": ("tree", "forest"),
    "support vectors": ("svm",),
    "boosting": ("boosting",),
    "network": ("network",),
}
PORTFOLIO_SIZE = 3  # After 10 trials, 2 did worse, and 4 and 5 no better.
GIVEN_TRIALS = 5
SURFACES = 24


@cache
def regrets(kind):
    """Return a stand-in for the fits: from configurations, their regret on each data set."""
    configs, errors = table(kind)
    errors = errors.clip(max=1.5)  # A fit that diverged would make all the others look alike.
    best, worst = np.nanmin(errors, axis=0), np.nanmax(errors, axis=0)
    shares = np.nan_to_num((errors - best) / np.maximum(worst - best, 1e-9), nan=1)
    cube = Cube(SPACES[kind])
    forest = ExtraTreesRegressor(20, random_state=0).fit(cube.points(configs), shares)

    def predict(asked):  # The forest's own `predict` takes ten times as long for one point.
        points = cube.points(asked).astype(np.float32)
        return np.mean([each.predict(points, check_input=False) for each in forest], axis=0)

    return predict


@cache
def learn(kinds, data_sets, size=PORTFOLIO_SIZE):
    """Add, one at a time, the configuration that most lowers the mean regret of the best."""
    candidates = [config for kind in kinds for config in table(kind)[0]]
    scores = np.hstack([regrets(kind)(candidates)[:, list(data_sets)] for kind in kinds])
    chosen = []
    for _ in range(size):
        so_far = scores[chosen].min(axis=0, initial=1)
        chosen.append(np.minimum(scores, so_far).mean(axis=1).argmin())
    return [candidates[number] for number in chosen]


def model_problems(kinds=tuple(SPACES), size=PORTFOLIO_SIZE):
    """Each has five random first trials, and a portfolio learnt on the other data sets."""
    for kind in kinds:
        family = next(each for each in FAMILIES.values() if kind in each)
        for number in range(DATA_SETS):
            others = tuple(n for n in range(DATA_SETS) if n != number)

            def regret(configs, kind=kind, number=number):
                return regrets(kind)(configs)[:, number]

            yield SPACES[kind], regret, GIVEN_TRIALS, learn(family, others, size)


def surface(number):
    """A tilted bowl with ripples, in a mixed space. On every third, a slice of the space fails."""
    chance = np.random.default_rng(number)
    kinds = [Real(-3, 8), Real(1e-4, 10, log=True), Logit(0.01, 0.99), Integer(1, 40)]
    size = chance.choice([2, 2, 3, 4, 6])
    space = {f"p{n}": kinds[chance.integers(4)] for n in range(size)}
    if number % 2:
        space["kind"] = Choice(("a", "b", "c"))
    cube, centre = Cube(space), chance.uniform(0.05, 0.85, size)
    tilt = np.eye(size) * np.exp(chance.normal(0, 0.7, size)) + chance.normal(0, 0.3, (size, size))
    power, ripple = chance.choice([0.5, 1, 1, 2]), chance.choice([0, 0.01, 0.04])
    offsets = chance.permutation([0, 0.05, 0.4])

    def height(points):
        gaps = (points[:, :size] - centre) @ tilt
        bowl = (gaps**2 + ripple * (1 - np.cos(20 * gaps))).sum(axis=1)
        return (bowl + offsets[(3 * points[:, -1]).astype(int)] if number % 2 else bowl) ** power

    middling = np.median(height(chance.random((500, len(space)))))

    def regret(configs):
        points = cube.points(configs)
        return np.where(
            points[:, 0] > (1 if number % 3 else 0.88), np.inf, height(points) / middling
        )

    return space, regret, 0, []


def draws(space, seed, count):
    return list(islice(uniform_draws(space, seed), count))


def at_random(problem, history, seed):
    return Trial(draws(problem[0], seed, len(history) + 1)[-1])


def by_tpe(problem, history, seed):
    cube = Cube(problem[0])
    axes = {
        name: optuna.distributions.CategoricalDistribution([p.position(v) for v in p.values])
        if isinstance(p, Choice)
        else optuna.distributions.FloatDistribution(0, 1)
        for name, p in cube.space.items()
    }
    sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=100 * seed + len(history))
    study = optuna.create_study(sampler=sampler)
    for trial, point in zip(history, cube.points([each.config for each in history]), strict=True):
        params = dict(zip(axes, point.tolist(), strict=True))
        study.add_trial(optuna.create_trial(params=params, distributions=axes, value=trial.rank))
    return Trial(cube.config(list(study.ask(axes).params.values())))


def by_tuner(problem, history, seed, advice=(), has_portfolio=True):
    return Chooser(problem[0], history, seed).choose(problem[3] if has_portfolio else [], advice)


def advised_by(pick):
    """A stand-in LLM sees 300 random configurations, best first, and picks four for each call."""

    @cache
    def advice(regret, seed, call, space):
        configs = draws(dict(space), 1000 * (call + 1) + seed, 300)
        return pick([configs[number] for number in regret(configs).argsort()])

    def propose(problem, history, seed):
        space, regret, given, portfolio = problem
        calls = range((len(history) - max(4, given + len(portfolio))) // 10 + 1)
        heard = [each for n in calls for each in advice(regret, seed, n, tuple(space.items()))]
        return by_tuner(problem, history, seed, heard)

    return propose


SEARCHERS = {
    "Random": at_random,
    "TPE": by_tpe,
    "Tuner, no portfolio": partial(by_tuner, has_portfolio=False),
    "Tuner": by_tuner,
    "Tuner, good advice": advised_by(lambda ranked: ranked[:4]),
    "Tuner, random advice": advised_by(lambda ranked: ranked[37::75]),
    "Tuner, worst advice": advised_by(lambda ranked: ranked[-4:]),
}


def search(propose, problem, seed, trials):
    """Return the lowest regret after each trial, and the number of trials taken from advice."""
    history = []
    while len(history) < trials:
        trial = (at_random if len(history) < problem[2] else propose)(problem, history, seed)
        [regret] = problem[1]([trial.config])
        history.append(structs.replace(trial, error=regret if np.isfinite(regret) else None))
    lowest = np.minimum.accumulate([trial.rank for trial in history])
    return lowest, sum(trial.source == LLM for trial in history)


def measure(title, problems, searchers, trials=30):
    """Print mean regret, and its difference from the tuner's with that one's standard error."""
    print(f"{title}: {len(problems)} searches")
    found = {}
    for label in sorted(searchers, key=lambda label: label != "Tuner"):
        start = time.process_time()
        done = [search(searchers[label], each, n, trials) for n, each in enumerate(problems)]
        milliseconds = 1000 * (time.process_time() - start) / len(problems) / trials
        found[label] = np.array([lowest for lowest, _ in done])[:, [9, -1]]
        gaps = found[label] - found["Tuner"]
        errors = gaps.std(axis=0, ddof=1) / len(problems) ** 0.5
        columns = zip(found[label].mean(axis=0), gaps.mean(axis=0), errors, strict=True)
        cells = "  ".join("{:.4f} ({:+.4f} ± {:.4f})".format(*each) for each in columns)
        taken = np.mean([count for _, count in done])
        print(f"  {label:22}{cells}  {taken:.1f} advised  {milliseconds:.0f} ms", flush=True)


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    steps = sys.argv[1:] or ["learn", "measure"]
    if "learn" in steps:
        learnt = {name: learn(kinds, tuple(range(DATA_SETS))) for name, kinds in FAMILIES.items()}
        PORTFOLIOS.write_text(json.dumps(learnt, indent=1) + "\n")
    if "measure" in steps:
        print("Regret after 10 and 30 trials")
        measure("Models", list(model_problems())[::3], SEARCHERS)
        del SEARCHERS["Tuner, no portfolio"]
        measure("Surfaces", list(map(surface, range(SURFACES))), SEARCHERS)
