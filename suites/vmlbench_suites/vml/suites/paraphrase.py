from dataclasses import replace

from vmlbench.analysis.scores import Scores
from vmlbench.methods.probe import Probe
from vmlbench.reporting.cells import mean_cell
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.suite import Arm, Suite
from vmlbench.task import MSE
from vmlbench_suites.vml.figures import Samples, figure
from vmlbench_suites.vml.summaries import mean_line, probes
from vmlbench_suites.vml.tasks.regression import FITTED_LINE

WORDINGS = {
    "(a) As an optimizer writes": "The pattern is a linear regression with a scale of 3.34 and a "
    "bias of 3.28:\ny = 3.34x + 3.28\nHere x is the input and y is the prediction.",
    "(b) Reworded": "The relation follows a straight-line fit whose gradient is 3.34 and whose "
    "offset is 3.28:\ny = 3.34x + 3.28\nin which x stands for the given value and y for the "
    "estimate.",
    "(c) The equation alone": "y = 3.34x + 3.28",
    "(d) No symbols": "To make a prediction, multiply the input by 3.34, and then raise the "
    "product by a fixed amount of 3.28.",
    "(e) A poem": "A number knocks upon the door;\nit swells by times of three point three four.\n"
    "Then, as it leaves the garden gate,\nit gains a gift: three point two eight.\n"
    "What walks away along the line\nis the output, by design.",
    "(f) Literary Chinese": "凡得一数，以三点三四乘之，复益以三点二八，其和即所求也。",
}
ARMS = {key: Arm(FITTED_LINE, Probe(description=text), seeds=10) for key, text in WORDINGS.items()}
ORIGINAL = next(iter(ARMS.values()))
# Errors near zero differ by large factors that mean nothing, so they are compared by difference.
PLAIN_MSE = replace(MSE, heavy_tailed=False)
MARGIN = 0.5


def _neither_is_followed(*sides: Scores) -> str:
    """A learner that ignores its description gives every wording the same error."""
    return "neither is followed" if all((side.median or 0) > MARGIN for side in sides) else ""


SUITE = Suite(
    "paraphrase",
    "The learner's outputs for six wordings of one line.",
    list(ARMS.values()),
    reproduces="Fig. 26",
    tables=[
        probes(
            "paraphrase",
            "Six wordings of y = 3.34x + 3.28",
            ARMS,
            {"Mean output": mean_line, "MSE": mean_cell},
        )
    ],
    figures=[
        figure(
            "Figure 26. Six wordings of one line",
            *(Samples(arm, label) for label, arm in ARMS.items()),
        )
    ],
    claims=[
        Claim(
            "Wordings with the same meaning give similar outputs",
            "Xiao et al., Fig. 26",
            [
                Beats(ORIGINAL, arm, PLAIN_MSE, label=key, unless=_neither_is_followed)
                for key, arm in list(ARMS.items())[1:]
            ],
            margin=MARGIN,
        )
    ],
)
