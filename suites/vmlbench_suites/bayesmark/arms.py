"""The searchers, each with an arm for every task."""

from vmlbench.hpo.methods import Defaults, FlamlSearch, GpSearch, LlmSearch, RandomSearch, TpeSearch
from vmlbench.hpo.tuner.methods import LlmTunerSearch, TunerSearch
from vmlbench.suite import Arm
from vmlbench_suites.bayesmark.tasks import TASKS

DEFAULTS, RANDOM, TUNER, LLM_TUNER = "Defaults", "Random", "Tuner", "Tuner with LLM"
SEARCHERS = {
    RANDOM: RandomSearch(),
    "TPE": TpeSearch(),
    "GP": GpSearch(),
    "FLAML": FlamlSearch(),
    TUNER: TunerSearch(),
    "LLM chat": LlmSearch(),
    LLM_TUNER: LlmTunerSearch(),
}
ARMS = {
    DEFAULTS: [Arm(task, Defaults(), seeds=1) for task in TASKS.values()],
    **{label: [Arm(task, each) for task in TASKS.values()] for label, each in SEARCHERS.items()},
}
