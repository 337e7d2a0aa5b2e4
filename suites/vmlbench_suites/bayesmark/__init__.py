"""The Bayesmark tasks of LLAMBO (Liu et al., ICLR 2024)."""

from vmlbench.suite import Suite
from vmlbench_suites.bayesmark.arms import ARMS
from vmlbench_suites.bayesmark.figures import curves
from vmlbench_suites.bayesmark.tables import headline, tables

HPO_BAYESMARK = Suite(
    "hpo-bayesmark",
    "Tuners on 25 quick tasks, against LLAMBO's published logs.",
    [arm for arms in ARMS.values() for arm in arms],
    tables=[tables],
    figures=[curves],
    headlines=[headline],
    reproduces="Liu et al. (LLAMBO)",
    needs="the hpo extra",
    model_optional=True,
)
