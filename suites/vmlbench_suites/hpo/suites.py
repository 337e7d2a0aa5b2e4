"""The three tuning suites."""

from collections.abc import Iterable
from typing import Any

from vmlbench.hpo.methods import LlmSearch, LlmThenTpe, PrunedSearch, RandomSearch, TpeSearch
from vmlbench.method import Method
from vmlbench.suite import Arm, Suite
from vmlbench.task import Task
from vmlbench_suites.hpo import published
from vmlbench_suites.hpo.automl import Flaml
from vmlbench_suites.hpo.classifiers import SVC, XGBOOST
from vmlbench_suites.hpo.functions import FUNCTIONS
from vmlbench_suites.hpo.tables import ArticleTable, FairTable, FunctionsTable, PruningTable

RANDOM, TPE, LLM, LLM_TPE = "Random", "TPE", "LLM", "LLM, then TPE"
COMPRESSED, REASONING = "LLM, compressed", "LLM, reasoning"
SHUFFLED = "LLM, shuffled errors"

SEARCHERS: dict[str, Method] = {
    RANDOM: RandomSearch(),
    TPE: TpeSearch(),
    LLM: LlmSearch(),
    COMPRESSED: LlmSearch(memory="compressed"),
    REASONING: LlmSearch(reasoning=True),
    LLM_TPE: LlmThenTpe(),
    SHUFFLED: LlmSearch(shuffle_errors=True),
}


def _fair(task: Task[Any], labels: Iterable[str]) -> dict[str, Arm]:
    fair = {"fair": True}
    return {label: Arm(task, SEARCHERS[label].model_copy(update=fair)) for label in labels}


def _on_functions(trials: int) -> FunctionsTable:
    methods = {
        label: SEARCHERS[label].model_copy(update={"trials": trials})
        for label in (RANDOM, TPE, LLM, COMPRESSED, REASONING)
    }
    arms = {label: [Arm(task, method) for task in FUNCTIONS] for label, method in methods.items()}
    return FunctionsTable(f"Test functions, {trials} trials", arms)


_svc = ArticleTable(
    "SVC on 20 Newsgroups, as in the article",
    (Arm(SVC, RandomSearch(), seeds=published.SEARCHES), published.SVC_RANDOM),
    {"LLM, 10 trials": (Arm(SVC, LlmSearch(), seeds=1), published.SVC_GPT4)},
)
_svc_fair = FairTable("SVC on 20 Newsgroups, on equal terms", _fair(SVC, SEARCHERS))

HPO_SVC = Suite(
    "hpo-svc",
    "An LLM tunes a support vector classifier, against random search and TPE.",
    [*_svc.arms, *_svc_fair.arms],
    tables=[_svc, _svc_fair],
    reproduces="HPO article, Fig. 3",
    needs="the hpo extra",
)

_random = Arm(XGBOOST, RandomSearch(), seeds=published.SEARCHES)
_pruned = Arm(XGBOOST, PrunedSearch(), seeds=published.SEARCHES)
_xgboost = ArticleTable(
    "XGBoost on 20 Newsgroups, as in the article",
    (_random, published.XGBOOST_RANDOM),
    {
        **{
            f"LLM, {trials} trials": (Arm(XGBOOST, LlmSearch(trials=trials), seeds=1), result)
            for trials, result in published.XGBOOST_GPT4.items()
        },
        "FLAML, 15 minutes": (Arm(XGBOOST, Flaml(), seeds=1), published.XGBOOST_FLAML),
    },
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
    reproduces="HPO article, Fig. 4",
    needs="the hpo extra; about 20 CPU hours",
)

_functions = [_on_functions(10), _on_functions(30)]

HPO_FUNCTIONS = Suite(
    "hpo-functions",
    "An LLM minimises ten test functions, against random search and TPE.",
    [arm for table in _functions for arm in table.arms],
    tables=_functions,
    reproduces="Zhang et al.",
    needs="the hpo extra",
)
