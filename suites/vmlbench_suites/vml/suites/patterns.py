from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml import published
from vmlbench_suites.vml.controls import controls, with_controls
from vmlbench_suites.vml.figures import Curves, figure
from vmlbench_suites.vml.summaries import Row, comparison, learned
from vmlbench_suites.vml.tasks.images import MNIST
from vmlbench_suites.vml.tasks.text import DIGITS

ON_DIGITS = Arm(DIGITS, VML(), tests=frozenset({"steps"}))
BASE = Arm(DIGITS, ICL())
ON_MNIST = Arm(MNIST, VML(), tests=frozenset({"epochs"}))

SUITE = Suite(
    "patterns",
    "Finding the rule behind lists of digits, and behind images of 4 and 9.",
    with_controls(ON_DIGITS, BASE, ON_MNIST),
    reproduces="Figs. 12–14",
    needs="images, for mnist",
    tables=[
        comparison(
            "Discovering a pattern",
            [
                Row("VML", ON_DIGITS, published_best=published.DIGITS["vml"]),
                Row("ICL", BASE, published_best=published.DIGITS["icl"]),
                Row("VML", ON_MNIST, published_best=published.MNIST),
            ],
            {"Best run's description": learned},
            source=f"Llama-3-70B (InternVL2-76B on images), in App. A of {published.SOURCE}",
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
            [Beats(ON_MNIST, controls(MNIST)["Constant"])],
        ),
    ],
)
