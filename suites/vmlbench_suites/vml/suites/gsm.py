from dataclasses import replace

from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.reporting.layout import Entry
from vmlbench.suite import Arm, Suite
from vmlbench.task import ACCURACY
from vmlbench_suites.vml import published
from vmlbench_suites.vml.controls import with_controls
from vmlbench_suites.vml.figures import Curves, figure
from vmlbench_suites.vml.summaries import Published, comparison
from vmlbench_suites.vml.tasks.gsm import GSM

ARM = Arm(GSM, VML(), tests=frozenset({"steps"}))
UNTRAINED = replace(ACCURACY, name="initial_test_accuracy")

SUITE = Suite(
    "gsm",
    "Learning instructions for a word problem with drawn values.",
    with_controls(ARM),
    reproduces="Fig. 11",
    tables=[
        comparison(
            "gsm",
            "A word problem, before and after training",
            [Entry("Untrained", ARM, "initial_"), Entry("VML", ARM)],
            notes=[
                "Published: the mean of five runs on another problem (untrained: about 80%), in "
                f"Section 4.9 of {published.SOURCE}."
            ],
            published=[
                Published(GSM.name, "Llama-3.1-8B", method, published.GSM[when], is_mean=True)
                for method, when in (("Untrained", "before"), ("VML", "after"))
            ],
        )
    ],
    figures=[figure("Figure 11. A word problem", Curves({"VML": ARM}, on="test"))],
    claims=[
        Claim(
            "Training improves accuracy on a word problem",
            "Xiao et al., Fig. 11",
            [Beats(ARM, ARM, ACCURACY, UNTRAINED)],
        )
    ],
)
