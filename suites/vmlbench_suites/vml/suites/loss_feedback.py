from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import with_controls
from vmlbench_suites.vml.figures import Curves, Fit, figure
from vmlbench_suites.vml.summaries import TRAIN_MSE, TRAIN_NOTE, TRAINING, comparison, rows_of
from vmlbench_suites.vml.tasks.regression import POLYNOMIAL

WITHOUT, WITH = Arm(POLYNOMIAL, VML()), Arm(POLYNOMIAL, VML(loss_feedback=True))
ARMS = {"Without the loss": WITHOUT, "With the loss": WITH}

SUITE = Suite(
    "loss-feedback",
    "Polynomial regression, with and without the batch's MSE in the optimizer's prompt.",
    with_controls(*ARMS.values()),
    reproduces="Fig. 21",
    tables=[
        comparison(
            "loss-feedback", "With and without loss feedback", rows_of(ARMS), TRAINING, [TRAIN_NOTE]
        )
    ],
    figures=[
        figure(
            "Figure 21. Loss feedback",
            *(Fit(arm, label) for label, arm in ARMS.items()),
            Curves(ARMS),
        )
    ],
    claims=[
        Claim(
            "Loss feedback doesn't help, and may hurt",
            "Xiao et al., App. E, Fig. 21",
            [Beats(WITHOUT, WITH, TRAIN_MSE, label="without against with", by=1 / 1.25)],
        )
    ],
)
