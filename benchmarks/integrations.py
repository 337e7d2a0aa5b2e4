"""CPU time of an estimator and of a study, at the usual size and at ten times it.

    python -m benchmarks.integrations

It is this process's CPU, without imports. The stand-in server has a process of its own.
"""

import time
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import numpy as np
import optuna

from benchmarks.harness import server
from vmlbench import LLMSampler, VMLClassifier

SPACE = {name: optuna.distributions.FloatDistribution(0, 1) for name in "abcd"}
SINGLE_ROWS = 10


@contextmanager
def timed(work, count):
    start = time.process_time()
    yield
    seconds = time.process_time() - start
    print(f"{work:44}{seconds:8.2f} s{1e3 * seconds / count:8.1f} ms each", flush=True)


def estimator(model, rows, results):
    table = np.random.default_rng(0).uniform(size=(2 * rows + SINGLE_ROWS, 4))
    train, test, late = np.split(table, [rows, 2 * rows])
    classifier = VMLClassifier(model, epochs=1, results=results)
    with timed(f"fit, {rows} rows", rows):
        classifier.fit(train, (train[:, 0] > 0.5).astype(int))
    with timed(f"predict, {rows} rows", rows):
        classifier.predict(test)
    with timed(f"predict_proba, {rows} rows", rows):
        classifier.predict_proba(test)
    with timed(f"predict, one row after {rows}", SINGLE_ROWS):
        for row in late:
            classifier.predict([row])


def study(model, trials, results):
    def objective(trial):
        return sum(trial.suggest_float(name, 0, 1) ** 2 for name in SPACE)

    with timed(f"a study of {trials} trials", trials):
        sampler = LLMSampler(model, search_space=SPACE, results=results)
        made = optuna.create_study(sampler=sampler)
        made.optimize(objective, n_trials=trials)
    usages = [reply["usage"] for each in made.trials for reply in each.user_attrs["llm_replies"]]
    tokens = [usage["input"] for usage in usages]
    print(f"  {len(tokens)} calls, {sum(tokens):,} tokens in, at most {max(tokens):,} in one")


def main():
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with server() as url:
        for work, sizes in ((estimator, (10, 100, 1000)), (study, (3, 30, 300))):
            for size in sizes:  # The first does the imports.
                with TemporaryDirectory() as results:
                    work(f"openai:player@{url}", size, results)


if __name__ == "__main__":
    main()
