from statistics import fmean

from vmlbench.analysis.scores import Scores
from vmlbench.methods.probe import Probe
from vmlbench.methods.trace import Trace
from vmlbench.reporting.cells import mean_cell
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.figures import Samples, figure
from vmlbench_suites.vml.summaries import probes
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL, SINE

IN_WORDS = (
    "Take the input as an angle in radians, measured counterclockwise on a circle of radius one. "
    "Find how high the point at that angle lies above the centre, and add two."
)
FORMULAS = {
    "Linear": Arm(LINEAR, Probe(description="y = 3x + 4"), seeds=10),
    "Polynomial": Arm(POLYNOMIAL, Probe(description="y = 3x^2 + x + 2"), seeds=10),
    "Sine": Arm(SINE, Probe(description="y = sin(x) + 2"), seeds=10),
}
WORDS = Arm(SINE, Probe(description=IN_WORDS), seeds=10)
ARMS = FORMULAS | {"Sine in words": WORDS}

LESS_EXACTLY = 2  # As a factor of MSE.


def _scale_decides(other: Scores, sine: Scores) -> str:
    """The sine's values are the smallest, so an equal error is a larger share of them.

    A verdict must hold both for the errors and for their shares.
    """
    if (sine.median or 0) <= sine.metric.floor:
        return ""
    errors = [max(scores.median or 0, scores.metric.floor) for scores in (other, sine)]
    shares = [errors[0] / _mean_square(other), errors[1] / _mean_square(sine)]
    absolute, relative = (its > LESS_EXACTLY * theirs for theirs, its in (errors, shares))
    return "" if absolute == relative else "depends on the scale"


def _mean_square(scores: Scores) -> float:
    return fmean(point.y**2 for point in Trace.read(scores.runs[0].details()).test)


SUITE = Suite(
    "numerical-error",
    "How exactly the learner evaluates a function that it is given.",
    list(ARMS.values()),
    reproduces="Figs. 22–24",
    tables=[probes("numerical-error", "Evaluating a given function", ARMS, {"MSE": mean_cell})],
    figures=[
        figure(
            "Figures 22, 23. Evaluating a formula",
            *(Samples(arm, label) for label, arm in FORMULAS.items()),
            *(Samples(arm, label, errors=True) for label, arm in FORMULAS.items()),
        ),
        figure(
            "Figure 24. The sine in words",
            *(Samples(WORDS, "Sine in words", errors=errors) for errors in (False, True)),
        ),
    ],
    claims=[
        Claim(
            "The sine is evaluated less exactly than a line or a polynomial",
            "Xiao et al., Figs. 22, 23",
            [
                Beats(
                    arm,
                    FORMULAS["Sine"],
                    label=f"{arm.task.name} against sine",
                    by=LESS_EXACTLY,
                    unless=_scale_decides,
                )
                for arm in (FORMULAS["Linear"], FORMULAS["Polynomial"])
            ],
        ),
        Claim(
            "The sine is evaluated better from words than from its formula",
            "Xiao et al., Fig. 24",
            [Beats(WORDS, FORMULAS["Sine"])],
        ),
    ],
)
