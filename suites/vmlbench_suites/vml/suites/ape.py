from vmlbench.methods.ape import APE
from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.reporting.layout import Entry
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import with_controls
from vmlbench_suites.vml.summaries import comparison, learned
from vmlbench_suites.vml.tasks.regression import LINEAR
from vmlbench_suites.vml.tasks.text import NAMES

METHODS = {
    "VML": VML(),
    "APE, 50 tokens, by {ranking}": APE(),
    "APE, 500 tokens, by {ranking}": APE(instruction_tokens=500),
    "ICL": ICL(),
}
ROWS = [Entry(label, Arm(task, how)) for task in (LINEAR, NAMES) for label, how in METHODS.items()]

SUITE = Suite(
    "ape",
    "The instruction that Automatic Prompt Engineer picks, beside VML's description.",
    with_controls(*(row.arm for row in ROWS)),
    reproduces="Figs. 8, 20",
    tables=[
        comparison(
            "ape",
            "Figures 8, 20. VML and APE",
            ROWS,
            {"Best run's description": learned},
            [
                "APE ranks by training score where the model gives no likelihood. ICL learns no "
                "text, and is our addition."
            ],
        )
    ],
    claims=[
        Claim(
            "VML's description scores better than APE's instruction",
            "Ours, after Xiao et al., Fig. 8, which compares only the texts",
            [Beats(Arm(task, VML()), Arm(task, APE())) for task in (LINEAR, NAMES)],
        )
    ],
)
