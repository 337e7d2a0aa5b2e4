from vmlbench.methods.probe import Probe
from vmlbench.reporting.cells import mean_cell
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.figures import Samples, figure
from vmlbench_suites.vml.summaries import mean_line, probes
from vmlbench_suites.vml.tasks.regression import LINEAR

FORM = "output = a * input + b"
DESCRIPTIONS = {
    "(a) None": "",
    "(b) A rising line": "The output rises with the input, along a straight line.",
    "(c) The form alone": FORM,
    "(d) a in [0, 6], b in [0, 8]": f"{FORM}, with a between 0 and 6 and b between 0 and 8",
    "(e) a in [2, 4], b in [3, 5]": f"{FORM}, with a between 2 and 4 and b between 3 and 5",
    "(f) a in [3, 5], b in [4, 6]": f"{FORM}, with a between 3 and 5 and b between 4 and 6",
}
ARMS = {key: Arm(LINEAR, Probe(description=text), seeds=10) for key, text in DESCRIPTIONS.items()}
WIDE, NARROW = list(ARMS.values())[3:5]  # The middle of both ranges is the task's own line.

SUITE = Suite(
    "vagueness",
    "The learner's outputs for six descriptions, from vague to concrete.",
    list(ARMS.values()),
    reproduces="Fig. 25",
    tables=[
        probes(
            "From vague to concrete descriptions",
            ARMS,
            {"Mean output": mean_line, "MSE from 3x + 4": mean_cell},
        )
    ],
    figures=[
        figure(
            "Figure 25. From vague to concrete descriptions",
            *(Samples(arm, label, truth="3x + 4") for label, arm in ARMS.items()),
        )
    ],
    claims=[
        Claim(
            "A narrower range keeps the outputs nearer its middle",
            "Xiao et al., Fig. 25",
            [Beats(NARROW, WIDE)],
        )
    ],
)
