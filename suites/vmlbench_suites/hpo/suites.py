"""The three tuning suites."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from vmlbench.analysis.scores import Scores
from vmlbench.hpo.methods import LlmSearch, LlmThenTpe, PrunedSearch, RandomSearch, TpeSearch
from vmlbench.hpo.problem import BEST_ERROR, TEST_ERROR
from vmlbench.hpo.tuner.methods import LlmTunerSearch, TunerSearch
from vmlbench.hpo.tuning import read_trials
from vmlbench.method import Method
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.reporting.headline import AgainstPublished
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm, Suite
from vmlbench.task import Task
from vmlbench_suites.hpo import published
from vmlbench_suites.hpo.automl import Flaml
from vmlbench_suites.hpo.classifiers import SVC, XGBOOST
from vmlbench_suites.hpo.figures import against_random, fair_progress, functions_progress
from vmlbench_suites.hpo.functions import FUNCTIONS, KNOWN, SHIFTED
from vmlbench_suites.hpo.tables import ArticleTable, FairTable, FunctionsTable, PruningTable

RANDOM, TPE, LLM, LLM_TPE = "Random", "TPE", "LLM", "LLM, then TPE"
COMPRESSED, REASONING = "LLM, compressed", "LLM, reasoning"
SHUFFLED = "LLM, shuffled errors"
TUNER, LLM_TUNER = "Tuner", "Tuner with LLM"

HALF_ERROR = replace(BEST_ERROR, name="half_error", title="Best error, later half against earlier")
ON_A_PAR = 0.01  # The largest difference in error rate that counts as none.

SEARCHERS: dict[str, Method] = {
    RANDOM: RandomSearch(),
    TPE: TpeSearch(),
    LLM: LlmSearch(),
    COMPRESSED: LlmSearch(memory="compressed"),
    REASONING: LlmSearch(reasoning=True),
    LLM_TPE: LlmThenTpe(),
    SHUFFLED: LlmSearch(shuffle_errors=True),
    TUNER: TunerSearch(),
    LLM_TUNER: LlmTunerSearch(),
}


def _fair(task: Task[Any], labels: Iterable[str]) -> dict[str, Arm]:
    fair = {"fair": True}
    return {label: Arm(task, SEARCHERS[label].model_copy(update=fair)) for label in labels}


def _on_test(table: FairTable, better: str, worse: str) -> Beats:
    return Beats(table.searchers[better], table.searchers[worse], TEST_ERROR)


def _best_of_half(half: int, scores: Scores) -> Scores:
    """Each half of a search is taken alone: by mere chance, 20 trials do better than 10."""

    def best(run: StoredRun) -> float | None:
        errors = [trial.rank for trial in read_trials(run.details())]
        size = len(errors) // 2
        return min(errors[half * size :][:size], default=None)

    return scores.measured(HALF_ERROR, best)


def _on_functions(trials: int) -> FunctionsTable:
    methods = {
        label: SEARCHERS[label].model_copy(update={"trials": trials})
        for label in (RANDOM, TPE, LLM, COMPRESSED, REASONING, TUNER, LLM_TUNER)
    }
    arms = {label: [Arm(task, method) for task in FUNCTIONS] for label, method in methods.items()}
    return FunctionsTable(f"Test functions, {trials} trials", arms)


_svc = ArticleTable(
    "SVC on 20 Newsgroups, as in the article",
    (Arm(SVC, RandomSearch(), seeds=published.SEARCHES), published.SVC_RANDOM),
    [(Arm(SVC, LlmSearch(), seeds=1), published.SVC_GPT4)],
)
_svc_fair = FairTable("SVC on 20 Newsgroups, on equal terms", _fair(SVC, SEARCHERS))
_svc_headline = AgainstPublished(
    "Tuning an SVC, against the article's model",
    {"20 Newsgroups": _svc.rivals[0][0]},
    {"GPT-4 Turbo": {SVC.name: published.SVC_GPT4_ERROR}},
    [f"One search each. Published: {published.SOURCE}."],
    best_of=1,
    controls={"Random search": [_svc.random[0]]},
)

HPO_SVC = Suite(
    "hpo-svc",
    "An LLM tunes a support vector classifier, against random search and TPE.",
    [*_svc.arms, *_svc_fair.arms],
    tables=[_svc, _svc_fair],
    headlines=[_svc_headline],
    figures=[
        partial(against_random, "Figure 3. An LLM tunes an SVC", _svc),
        partial(fair_progress, _svc_fair),
    ],
    claims=[
        Claim(
            "With two parameters, the LLM beats random search",
            "HPO article, Fig. 3; here on equal terms",
            [_on_test(_svc_fair, LLM, RANDOM)],
        )
    ],
    reproduces="HPO article, Fig. 3",
    needs="the hpo extra",
)

_random = Arm(XGBOOST, RandomSearch(), seeds=published.SEARCHES)
_pruned = Arm(XGBOOST, PrunedSearch(), seeds=published.SEARCHES)
_llm = {trials: Arm(XGBOOST, LlmSearch(trials=trials), seeds=1) for trials in (10, 20)}
_flaml = Arm(XGBOOST, Flaml(), seeds=1)
_xgboost = ArticleTable(
    "XGBoost on 20 Newsgroups, as in the article",
    (_random, published.XGBOOST_RANDOM),
    [
        (_llm[10], published.XGBOOST_GPT4_10),
        (_llm[20], published.XGBOOST_GPT4_20),
        (_flaml, published.XGBOOST_FLAML),
    ],
)
_xgboost_fair = FairTable(
    "XGBoost on 20 Newsgroups, on equal terms",
    _fair(XGBOOST, [RANDOM, TPE, LLM, LLM_TPE, SHUFFLED]),
)

HPO_XGBOOST = Suite(
    "hpo-xgboost",
    "An LLM tunes nine parameters of XGBoost, against random search, TPE and FLAML.",
    [*_xgboost.arms, *_xgboost_fair.arms, _pruned],
    tables=[_xgboost, _xgboost_fair, PruningTable("XGBoost: pruning", _random, _pruned)],
    figures=[
        partial(against_random, "Figure 4. An LLM tunes XGBoost", _xgboost),
        partial(fair_progress, _xgboost_fair),
    ],
    claims=[
        Claim(
            "With nine parameters, 20 trials of the LLM are on a par with 10 random ones",
            "HPO article, Fig. 4",
            [Beats(_llm[20], _random)],
            margin=ON_A_PAR,
        ),
        Claim(
            "After 20 trials, the LLM is on a par with FLAML",
            "HPO article, Fig. 4",
            [Beats(_llm[20], _flaml)],
            margin=ON_A_PAR,
        ),
        Claim(
            "The LLM goes on improving after ten trials",
            "HPO article, Fig. 4",
            [Beats(_llm[20], _llm[20], partial(_best_of_half, 1), partial(_best_of_half, 0))],
        ),
        Claim(
            "The LLM learns from the errors that it hears",
            "Ours, a control for the HPO article's Figs. 3, 4",
            [_on_test(table, LLM, SHUFFLED) for table in (_svc_fair, _xgboost_fair)],
        ),
    ],
    reproduces="HPO article, Fig. 4",
    needs="the hpo extra; up to 24 CPU hours",
)

_functions = [_on_functions(10), _on_functions(30)]
_by_function = list(map(Beats, _functions[0].searchers[LLM], _functions[0].searchers[RANDOM]))

HPO_FUNCTIONS = Suite(
    "hpo-functions",
    "An LLM minimises ten test functions, against random search and TPE.",
    [arm for table in _functions for arm in table.arms],
    tables=_functions,
    figures=[partial(functions_progress, _functions[1])],
    claims=[
        Claim(
            f"In ten trials, the LLM beats random search on {name}",
            "Zhang et al.",
            [each for each in _by_function if each.better.task in tasks],
        )
        # An LLM may know the minima of the first by heart.
        for name, tasks in (("well-known functions", KNOWN), ("shifted functions", SHIFTED))
    ],
    reproduces="Zhang et al.",
    needs="the hpo extra",
)
