from functools import partial

from vmlbench.methods.vml import VML
from vmlbench.reporting.layout import Entry, Layout
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import entries, with_controls
from vmlbench_suites.vml.layouts import runs_by_model
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

ARMS = [Arm(task, VML()) for task in (LINEAR, POLYNOMIAL, BLOBS, CIRCLES)]
ENTRIES = entries(*(Entry("VML", arm) for arm in ARMS))

SUITE = Suite(
    "llms",
    "VML on four tasks, model against model.",
    with_controls(*ARMS),
    reproduces="Table 3, top",
    tables=[Layout("table-3", ENTRIES, partial(runs_by_model, language="English"))],
)
