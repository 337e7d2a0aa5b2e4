from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.reporting.layout import Entry, Layout
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import entries, with_controls
from vmlbench_suites.vml.layouts import by_dimension
from vmlbench_suites.vml.tasks.plane import BLOBS_IN

ARMS = {dimensions: Arm(task, VML()) for dimensions, task in BLOBS_IN.items()}
ENTRIES = entries(*(Entry("VML", arm) for arm in ARMS.values()))

SUITE = Suite(
    "dimensions",
    "Two blobs on a plane in 2 to 10 dimensions.",
    with_controls(*ARMS.values()),
    reproduces="Table 4",
    tables=[Layout("table-4", ENTRIES, by_dimension)],
    claims=[
        Claim(
            "Accuracy is lower above 7-D than in 2-D",
            "Xiao et al., Table 4",
            [Beats(ARMS[2], ARMS[n], label=f"2-D against {n}-D") for n in (8, 9, 10)],
        )
    ],
)
