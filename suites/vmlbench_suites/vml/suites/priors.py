from vmlbench.methods.controls import Sklearn
from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import with_controls
from vmlbench_suites.vml.figures import Boundary, Curves, Fit, figure
from vmlbench_suites.vml.summaries import comparison, rows_of
from vmlbench_suites.vml.tasks.images import PNEUMONIA, PNEUMONIA_PRIOR
from vmlbench_suites.vml.tasks.plane import CIRCLES, CIRCLES_PRIOR
from vmlbench_suites.vml.tasks.regression import SINE, SINE_PRIOR

PRIORS = {SINE: SINE_PRIOR, CIRCLES: CIRCLES_PRIOR, PNEUMONIA: PNEUMONIA_PRIOR}
TESTS = {PNEUMONIA: frozenset({"epochs"})}
ARMS = {
    task: {
        label: Arm(task, method, tests=TESTS.get(task, frozenset()))
        for label, method in (("Prior", VML(prior=prior)), ("No prior", VML()))
    }
    for task, prior in PRIORS.items()
}
ROWS = [row for pair in ARMS.values() for row in rows_of(pair)]
NET = Arm(SINE, Sklearn(estimator="mlp"))

SUITE = Suite(
    "priors",
    "Three tasks, each with and without a sentence of prior knowledge.",
    with_controls(*(row.arm for row in ROWS), NET),
    reproduces="Figs. 5, 7, 9",
    needs="images, for pneumonia",
    tables=[comparison("With and without a prior", ROWS)],
    figures=[
        figure(
            "Figure 5. The sine, with and without a prior",
            Curves(ARMS[SINE]),
            *(Fit(arm, label) for label, arm in (ARMS[SINE] | {"Neural net": NET}).items()),
            columns=2,
        ),
        figure(
            "Figure 7. Two circles, with and without a prior",
            Curves(ARMS[CIRCLES]),
            *(Boundary(arm, label) for label, arm in ARMS[CIRCLES].items()),
        ),
        figure(
            "Figure 9. Pneumonia, with and without a prior",
            Curves(ARMS[PNEUMONIA]),
            Curves(ARMS[PNEUMONIA], on="test"),
        ),
    ],
    claims=[
        Claim(
            "A prior helps",
            "Xiao et al., Figs. 5, 7, 9",
            [Beats(pair["Prior"], pair["No prior"]) for pair in ARMS.values()],
        )
    ],
)
