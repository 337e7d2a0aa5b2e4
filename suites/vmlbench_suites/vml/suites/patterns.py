from dataclasses import replace

from vmlbench.analysis.scores import Scores
from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.reporting.layout import Entry
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml import published
from vmlbench_suites.vml.controls import controls, with_controls
from vmlbench_suites.vml.figures import Curves, figure
from vmlbench_suites.vml.summaries import Published, comparison, learned
from vmlbench_suites.vml.tasks.images import MNIST
from vmlbench_suites.vml.tasks.text import DIGITS

ON_DIGITS = Arm(DIGITS, VML(), tests=frozenset({"steps"}))
BASE = Arm(DIGITS, ICL())
ON_MNIST = Arm(MNIST, VML(), tests=frozenset({"epochs"}))
LEARNED = 0.1  # The least gain in accuracy that counts as learning.


def _knew_it_before(trained: Scores, constant: Scores) -> str:
    """A model may happen to call 4 class 0 and 9 class 1 with no training."""
    after, before = trained.mean or 0, replace(trained, prefix="initial_").mean or 0
    is_good = after > (constant.mean or 0) + LEARNED
    return "as good untrained" if is_good and after <= before else ""


SUITE = Suite(
    "patterns",
    "Finding the rule behind lists of digits, and behind images of 4 and 9.",
    with_controls(ON_DIGITS, BASE, ON_MNIST),
    reproduces="Figs. 12–14",
    needs="images, for mnist",
    tables=[
        comparison(
            "patterns",
            "Discovering a pattern",
            [Entry("VML", ON_DIGITS), Entry("ICL", BASE), Entry("VML", ON_MNIST)],
            {"Best run's description": learned},
            [f"Published: App. A of {published.SOURCE}. {published.UNSTATED_NOTE}"],
            [
                Published(DIGITS.name, "Llama-3-70B", "VML", published.DIGITS["vml"]),
                Published(DIGITS.name, "Llama-3-70B", "ICL", published.DIGITS["icl"]),
                Published(MNIST.name, "InternVL2-76B", "VML", published.MNIST),
            ],
        )
    ],
    figures=[
        figure(title, Curves({"VML": arm}), Curves({"VML": arm}, on="test"))
        for title, arm in (("Figures 12, 13. Digits", ON_DIGITS), ("Figure 14. MNIST", ON_MNIST))
    ],
    claims=[
        Claim("VML beats ICL on digits", "Xiao et al., Section 4.10", [Beats(ON_DIGITS, BASE)]),
        Claim(
            "VML learns to tell 4 from 9",
            "Xiao et al., Fig. 14",
            [Beats(ON_MNIST, controls(MNIST)["Constant"], by=LEARNED, unless=_knew_it_before)],
        ),
    ],
)
