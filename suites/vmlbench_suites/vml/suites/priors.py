from itertools import pairwise
from statistics import fmean

from vmlbench.analysis.scores import Scores
from vmlbench.methods.controls import Sklearn
from vmlbench.methods.trace import Trace
from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm, Suite
from vmlbench.task import Metric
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
SWING = Metric("early_train_swing", "Early change in accuracy", is_loss=True, percent=True)


def _early_swing(scores: Scores) -> Scores:
    """The mean change in accuracy from one batch to the next, over the first ten updates."""

    def swing(run: StoredRun) -> float | None:
        steps = pairwise(step.score or 0 for step in Trace.read(run.details()).steps[1:11])
        changes = [abs(after - before) for before, after in steps]
        return fmean(changes) if changes else None

    return scores.measured(SWING, swing)


SUITE = Suite(
    "priors",
    "Three tasks, each with and without a sentence of prior knowledge.",
    with_controls(*(row.arm for row in ROWS), NET),
    reproduces="Figs. 5, 7, 9",
    needs="images, for pneumonia",
    tables=[comparison("priors", "With and without a prior", ROWS)],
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
            "A prior gives a better test score",
            "Xiao et al., Figs. 5, 9, with GPT-4o",
            [Beats(ARMS[task]["Prior"], ARMS[task]["No prior"]) for task in (SINE, PNEUMONIA)],
        ),
        Claim(
            "On circles, a prior steadies the start of training",
            "Xiao et al., Section 4.5, Fig. 7",
            [Beats(ARMS[CIRCLES]["Prior"], ARMS[CIRCLES]["No prior"], _early_swing)],
        ),
    ],
)
