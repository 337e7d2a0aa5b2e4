from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import with_controls
from vmlbench_suites.vml.figures import Curves, figure
from vmlbench_suites.vml.summaries import TRAIN_MSE, TRAIN_NOTE, TRAINING, comparison, rows_of
from vmlbench_suites.vml.tasks.regression import LINEAR

ARMS = {"Direct": Arm(LINEAR, VML()), "Indirect": Arm(LINEAR, VML(indirect=True))}

SUITE = Suite(
    "indirect",
    "One optimizer call a step against four: loss, two textual gradients, update.",
    with_controls(*ARMS.values()),
    reproduces="Figs. 10b, 17",
    tables=[
        comparison("indirect", "Direct and indirect updates", rows_of(ARMS), TRAINING, [TRAIN_NOTE])
    ],
    figures=[figure("Figures 10b, 17. Direct and indirect updates", Curves(ARMS))],
    claims=[
        Claim(
            "Direct updates beat indirect ones",
            "Xiao et al., Figs. 10b, 17",
            [Beats(ARMS["Direct"], ARMS["Indirect"], TRAIN_MSE)],
        )
    ],
)
