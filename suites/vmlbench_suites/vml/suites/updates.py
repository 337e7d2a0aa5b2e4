from vmlbench.methods.vml import VML
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import with_controls
from vmlbench_suites.vml.figures import Curves, figure
from vmlbench_suites.vml.summaries import TRAIN_NOTE, TRAINING, WORDS, comparison, mean_of, rows_of
from vmlbench_suites.vml.tasks.regression import POLYNOMIAL

METHODS = {
    "Rewrite": VML(),
    "Append": VML(update="append"),
    "Append to a summary": VML(update="summarize"),
    "Rewrite, under 25 words": VML(max_words=25),
}
ARMS = {label: Arm(POLYNOMIAL, method) for label, method in METHODS.items()}

SUITE = Suite(
    "updates",
    "Four ways to update a description: rewrite, append, summarize, and a cap on length.",
    with_controls(*ARMS.values()),
    reproduces="App. J",
    tables=[
        comparison(
            "updates",
            "Ways to update a description",
            rows_of(ARMS),
            TRAINING | {"Words at the end": mean_of(WORDS, 0)},
            [TRAIN_NOTE],
        )
    ],
    figures=[figure("Ways to update a description", Curves(ARMS), name="training")],
)
