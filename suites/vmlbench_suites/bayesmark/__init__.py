"""The Bayesmark tasks of LLAMBO (Liu et al., ICLR 2024)."""

from vmlbench.hpo.methods import Defaults, FlamlSearch, GpSearch, LlmSearch, RandomSearch, TpeSearch
from vmlbench.hpo.tuner.methods import LlmTunerSearch, TunerSearch
from vmlbench.suite import Arm, Suite
from vmlbench_suites.bayesmark.tasks import TASKS

SEARCHERS = {
    "Random": RandomSearch(),
    "TPE": TpeSearch(),
    "GP": GpSearch(),
    "FLAML": FlamlSearch(),
    "LLM": LlmSearch(),
    "Tuner": TunerSearch(),
    "Tuner with LLM": LlmTunerSearch(),
}
ARMS = {
    "Defaults": [Arm(task, Defaults(), seeds=1) for task in TASKS.values()],
    **{
        label: [Arm(task, method) for task in TASKS.values()] for label, method in SEARCHERS.items()
    },
}

HPO_BAYESMARK = Suite(
    "hpo-bayesmark",
    "Tuners on 25 quick tasks, against LLAMBO's published logs.",
    [arm for arms in ARMS.values() for arm in arms],
    reproduces="Liu et al. (LLAMBO)",
    needs="the hpo extra",
    model_optional=True,
)
