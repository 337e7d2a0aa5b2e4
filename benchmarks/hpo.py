"""Tuning beside the article's way, on the full 20 Newsgroups. See docs/performance.md.

python -m benchmarks.hpo [--data-dir DIR] [--parts PART...]
"""

import argparse
import asyncio
import os
import time
from contextlib import aclosing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from threading import Event, Thread
from unittest.mock import patch

import numpy as np
import psutil

import vmlbench
from vmlbench.hpo.fits import FitCache, Fitter
from vmlbench.hpo.methods import PrunedSearch, RandomSearch
from vmlbench.hpo.workers import CORES
from vmlbench.suite import Arm, Suite
from vmlbench_suites.hpo import embedding, newsgroups
from vmlbench_suites.hpo.classifiers import SVC, XGBOOST
from vmlbench_suites.hpo.tables import PruningTable


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def draws(problem, searches):
    return [config for seed in range(searches) for config in islice(problem.draws(seed), 10)]


@contextmanager
def empty_cache():
    with TemporaryDirectory() as folder, patch.dict(os.environ, VMLBENCH_CACHE=folder):
        yield Path(folder)


@contextmanager
def watching_memory():
    """Yield samples of the resident bytes of this process and its children."""
    samples, done, me = [], Event(), psutil.Process()

    def watch():
        while not done.wait(0.5):
            with suppress(psutil.NoSuchProcess):
                samples.append(sum(each.memory_info().rss for each in [me, *me.children()]))

    Thread(target=watch, daemon=True).start()
    yield samples
    done.set()


def svc(options):
    """The whole command from an empty cache, beside plain fits of a sample of its 200 trials."""
    from sklearn.svm import SVC as PlainSVC  # noqa: N811

    problem = SVC.load(0, options.data_dir)
    data, configs = problem.features, draws(problem, 20)
    with empty_cache() as folder:
        np.savez(folder / newsgroups.FEATURES, **vars(data))
        suite = Suite("random", "", [Arm(SVC, RandomSearch(), seeds=20)])
        with watching_memory() as memory:
            whole, _ = timed(vmlbench.run, suite, data_dir=folder, results=folder / "results")
        cache = FitCache(problem.objective)
        fits = [cache.get(config) for config in configs]
    plain, ours, differing = [], [], 0
    for config, fit in list(zip(configs, fits, strict=True))[-options.svc_fits :]:
        model = PlainSVC(**config)
        seconds, _ = timed(model.fit, data.train_x, data.train_y)
        more, predictions = timed(model.predict, data.test_x)
        plain.append(seconds + more)
        ours.append(fit.cpu_seconds)
        differing += (predictions != fit.predictions).sum()
        print(f"  {config}: plain {plain[-1]:.1f} s, ours {ours[-1]:.2f} s")
    print(f"SVC, a trial: {sum(plain) / sum(ours):.0f}x; {differing} predictions differ")
    print(
        f"SVC, 200 trials: {whole:.0f} s and {max(memory) / 1e9:.1f} GB, against "
        f"{200 * fmean(plain):.0f} s scaled up from the sample: {200 * fmean(plain) / whole:.0f}x"
    )


def embed(options):
    from sentence_transformers import SentenceTransformer

    (texts, _), _ = newsgroups.read_posts(newsgroups.ARCHIVE.fetch(options.data_dir))
    texts = texts[:: len(texts) // options.posts]
    plain, embedder = SentenceTransformer(embedding.MODEL), embedding.Embedder()

    def chunk_by_chunk(texts):
        return np.array(
            [
                np.average([plain.encode(" ".join(c)) for c in post], 0, [len(c) for c in post])
                for post in map(embedding.chunks, texts)
            ]
        )

    chunk_by_chunk(texts[:1]), embedder(texts[:1])  # Warm up.
    theirs, expected = timed(chunk_by_chunk, texts)
    ours, (vectors, _) = timed(embedder, texts)
    print(
        f"Embedding {len(texts)} posts in {embedder.model.dtype}: {ours:.1f} s against "
        f"{theirs:.1f} s: {theirs / ours:.1f}x; they differ by {abs(vectors - expected).max():.4f}"
    )


def boost(options):
    """The first search with its rounds cut short, beside fits in turn on all the cores."""
    from xgboost import XGBClassifier

    problem = XGBOOST.load(0, options.data_dir)
    data = problem.features
    configs = [config | {"n_estimators": options.rounds} for config in draws(problem, 1)]

    def in_turn():
        models = (XGBClassifier(**config, base_score=0.5) for config in configs)
        return [model.fit(data.train_x, data.train_y).predict(data.test_x) for model in models]

    async def side_by_side():
        async with aclosing(Fitter(problem.objective)) as fitter:
            return await asyncio.gather(*(fitter.fit(config, 3600) for config in configs))

    theirs, expected = timed(in_turn)
    with empty_cache():
        ours, fits = timed(asyncio.run, side_by_side())
    differing = (np.array([fit.predictions for fit in fits]) != expected).sum()
    print(
        f"XGBoost, 10 trials of {options.rounds} rounds on {CORES} cores: {ours:.0f} s against "
        f"{theirs:.0f} s: {theirs / ours:.2f}x; {differing} predictions differ"
    )


def prune(options):
    """Whole searches. It uses the fit cache, and takes half a CPU hour for a search not in it."""
    seeds = options.searches
    arms = [Arm(XGBOOST, method, seeds) for method in (RandomSearch(), PrunedSearch())]
    suite = Suite("pruning", "", arms, [PruningTable("Pruning", *arms)])
    with TemporaryDirectory() as results:
        [table] = vmlbench.run(suite, data_dir=options.data_dir, results=results).tables
    for row in table.rows:
        cells = zip(table.columns, row, strict=True)
        print("; ".join(f"{name}: {cell.text} {cell.detail}".strip() for name, cell in cells))


PARTS = {"svc": svc, "embedding": embed, "xgboost": boost, "pruning": prune}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["svc", "embedding"])
    parser.add_argument("--svc-fits", type=int, default=3, help="plain fits, of the 200")
    parser.add_argument("--posts", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--searches", type=int, default=5)
    options = parser.parse_args()
    for part in options.parts:
        PARTS[part](options)
