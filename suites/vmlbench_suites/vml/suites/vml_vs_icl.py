from functools import partial

from vmlbench.analysis.scores import Scores
from vmlbench.learning.dataset import Dataset
from vmlbench.methods.controls import Constant
from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.reporting.layout import Entry, Layout
from vmlbench.suite import Arm, Suite
from vmlbench.task import Task
from vmlbench_suites.vml.controls import entries, with_controls
from vmlbench_suites.vml.figures import Boundary, Curves, Fit, figure
from vmlbench_suites.vml.headline import HEADLINE
from vmlbench_suites.vml.layouts import methods_by_task
from vmlbench_suites.vml.tasks.images import PNEUMONIA
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

SOURCE = "Xiao et al., App. B.1, Table 2"
TASKS = (LINEAR, POLYNOMIAL, BLOBS, CIRCLES, PNEUMONIA)
OURS = {task: Arm(task, VML()) for task in TASKS}
BASE = {task: Arm(task, ICL()) for task in TASKS}
ARMS = [arms[task] for task in TASKS for arms in (OURS, BASE)]
ENTRIES = entries(
    *(Entry(arm.method.name.upper(), arm) for arm in (*BASE.values(), *OURS.values()))
)


def _neither_learned(task: Task[Dataset], *sides: Scores) -> str:
    """Two methods that only guess are equal too, which is not what the paper found."""
    data = Constant.with_settings(sides[0].runs[0].manifest.settings).reduced(task.load(0, None))
    floor = data.score(data.test, [data.best_constant()] * len(data.test))
    return "" if any((side.median or 0) > floor for side in sides) else "neither beats a constant"


SUITE = Suite(
    "vml-vs-icl",
    "VML against in-context learning, with no priors.",
    with_controls(*ARMS),
    reproduces="Tables 1, 2; Figs. 3, 4, 6, 15",
    needs="images, for pneumonia",
    tables=[Layout("table-1", ENTRIES, methods_by_task)],
    headlines=[HEADLINE],
    figures=[
        figure("Figure 3. Linear regression", Curves({"VML": OURS[LINEAR]}), Fit(OURS[LINEAR])),
        figure(
            "Figure 4. Polynomial regression",
            Curves({"VML": OURS[POLYNOMIAL]}),
            Fit(OURS[POLYNOMIAL]),
        ),
        figure("Figure 6. Two blobs", Curves({"VML": OURS[BLOBS]}), Boundary(OURS[BLOBS])),
        figure(
            "Figure 15. In-context learning",
            *(Fit(BASE[task], f"ICL on {task.name}") for task in (LINEAR, POLYNOMIAL)),
            *(Boundary(BASE[task], f"ICL on {task.name}") for task in (BLOBS, CIRCLES)),
            columns=2,
        ),
    ],
    claims=[
        Claim(
            "VML beats ICL on regression",
            SOURCE,
            [Beats(OURS[task], BASE[task]) for task in (LINEAR, POLYNOMIAL)],
        ),
        Claim("VML beats ICL on images", SOURCE, [Beats(OURS[PNEUMONIA], BASE[PNEUMONIA])]),
        Claim(
            "VML equals ICL on blobs and circles",
            SOURCE,
            [
                Beats(OURS[task], BASE[task], unless=partial(_neither_learned, task))
                for task in (BLOBS, CIRCLES)
            ],
            margin=0.2,  # Twenty test items can show no narrower one.
        ),
    ],
)
