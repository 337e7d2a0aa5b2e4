from functools import partial

from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.layouts import methods_by_task
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

ARMS = [
    Arm(task, method) for task in (LINEAR, POLYNOMIAL, BLOBS, CIRCLES) for method in (VML(), ICL())
]

SUITE = Suite(
    "vml-vs-icl",
    "VML against in-context learning, with no priors.",
    ARMS,
    tables=[partial(methods_by_task, arms=ARMS)],
    reproduces="Tables 1, 2",
)
