from dataclasses import replace
from functools import partial

from vmlbench.analysis.scores import Scores
from vmlbench.methods.probe import Probe
from vmlbench.methods.trace import Trace
from vmlbench.reporting.cells import mean_cell
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm, Suite
from vmlbench.task import Metric, mean_squared_error
from vmlbench_suites.vml.figures import Samples, figure, sampled
from vmlbench_suites.vml.summaries import mean_line, probes
from vmlbench_suites.vml.tasks.regression import LINEAR

FORM = "output = a * input + b"
RANGES = {
    "(d) a in [0, 6], b in [0, 8]": ((0, 6), (0, 8)),
    "(e) a in [2, 4], b in [3, 5]": ((2, 4), (3, 5)),
    "(f) a in [3, 5], b in [4, 6]": ((3, 5), (4, 6)),
}
DESCRIPTIONS = {
    "(a) None": "",
    "(b) A rising line": "The output rises with the input, along a straight line.",
    "(c) The form alone": FORM,
    **{
        label: f"{FORM}, with a between {a[0]} and {a[1]} and b between {b[0]} and {b[1]}"
        for label, (a, b) in RANGES.items()
    },
}
ARMS = {key: Arm(LINEAR, Probe(description=text), seeds=10) for key, text in DESCRIPTIONS.items()}
WIDE, *NARROW = RANGES
VARIANCE = replace(LINEAR.metric, name="variance", title="Variance")
PLACE = Metric("place", "Place in the range", is_loss=False)


def _answers(run: StoredRun) -> list[tuple[float, float]]:
    trace = Trace.read(run.details())
    pairs = zip(trace.test, trace.tests[-1].predictions, strict=True)
    return [(point.x[0], y) for point, y in pairs if y is not None]


def _variance(scores: Scores) -> Scores:
    """Each sample's mean squared distance from the mean of all the samples."""
    means = {output.x: output.mean for output in sampled(scores)}

    return scores.averaged(
        VARIANCE, lambda run: [(x, mean_squared_error([means[x]], [y])) for x, y in _answers(run)]
    )


def _place(label: str, scores: Scores) -> Scores:
    """Where the outputs lie between the lowest that the ranges allow (0) and the highest (1)."""
    slopes, (least, most) = RANGES[label]

    def place(x: float, y: float) -> float:
        low, high = sorted(slope * x for slope in slopes)
        return (y - low - least) / (high - low + most - least)

    return scores.averaged(PLACE, lambda run: [(x, place(x, y)) for x, y in _answers(run)])


def _middle(scores: Scores) -> Scores:
    return scores.measured(PLACE, lambda run: 0.5)


SUITE = Suite(
    "vagueness",
    "The learner's outputs for six descriptions, from vague to concrete.",
    list(ARMS.values()),
    reproduces="Fig. 25",
    tables=[
        probes(
            "vagueness",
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
            "Given a range for a parameter, the learner tends to its middle",
            "Xiao et al., App. H.1, Fig. 25",
            [Beats(ARMS[key], ARMS[key], partial(_place, key), _middle, key) for key in RANGES],
            margin=0.25,  # Nearer the middle than either end.
        ),
        Claim(
            "A narrower range gives outputs that vary less",
            "Xiao et al., App. H.1, Fig. 25",
            [Beats(ARMS[key], ARMS[WIDE], _variance, label=key) for key in NARROW],
        ),
    ],
)
