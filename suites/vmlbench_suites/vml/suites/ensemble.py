from vmlbench.methods.ensemble import Ensemble
from vmlbench.reporting.layout import Entry
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import with_controls
from vmlbench_suites.vml.figures import Fit, figure
from vmlbench_suites.vml.summaries import comparison
from vmlbench_suites.vml.tasks.plane import CIRCLES
from vmlbench_suites.vml.tasks.regression import POLYNOMIAL

ARMS = [Arm(task, Ensemble()) for task in (POLYNOMIAL, CIRCLES)]
PREFIXES = {
    "One description": "single_",
    "{members} descriptions, plain average": "equal_",
    "{members} descriptions, {weights} weights": "",
}

SUITE = Suite(
    "ensemble",
    "Averaging the predictions of several sampled descriptions.",
    with_controls(*ARMS),
    reproduces="App. I",
    tables=[
        comparison(
            "ensemble",
            "One description and an ensemble",
            [Entry(label, arm, prefix) for arm in ARMS for label, prefix in PREFIXES.items()],
            notes=["Weights are equal where the model gives no probabilities."],
        )
    ],
    figures=[figure("An ensemble on the polynomial", Fit(ARMS[0], "Ensemble"), name="fit")],
)
