from vmlbench.analysis.scores import Scores
from vmlbench.methods.controls import Sklearn
from vmlbench.methods.vml import VML
from vmlbench.reporting.cells import percent
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.reporting.layout import Entry, Layout
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import entries, with_controls
from vmlbench_suites.vml.figures import Fit, figure
from vmlbench_suites.vml.layouts import by_domain, code_ran
from vmlbench_suites.vml.tasks.regression import SINE, SINE_PRIOR

NET = Arm(SINE, Sklearn(estimator="mlp"))
PRIOR = Arm(SINE, VML(prior=SINE_PRIOR))
TOOLS = Arm(SINE, VML(prior=SINE_PRIOR, interpreter=True))
ENTRIES = entries(
    Entry("VML with prior", PRIOR),
    Entry("VML with prior and interpreter", TOOLS),
    Entry("Neural net", NET),
)


def _little_code_ran(tools: Scores, prior: Scores) -> str:
    share = code_ran(tools).mean or 0
    return f"code ran for {percent(share)}" if share < 0.5 else ""


SUITE = Suite(
    "tools",
    "The sine, by a neural net and by VML with and without a Python interpreter.",
    with_controls(PRIOR, TOOLS, NET),
    reproduces="Table 5",
    tables=[Layout("table-5", ENTRIES, by_domain)],
    figures=[
        figure(
            "The sine, with and without a code interpreter",
            Fit(NET, "Neural net"),
            Fit(PRIOR, "Prior"),
            Fit(TOOLS, "Prior and interpreter"),
            name="fits",
        )
    ],
    claims=[
        Claim(
            "An interpreter lowers the error on the sine",
            "Xiao et al., App. G, Table 5",
            [Beats(TOOLS, PRIOR, unless=_little_code_ran)],
        )
    ],
)
