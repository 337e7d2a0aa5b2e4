from functools import partial

from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import with_controls
from vmlbench_suites.vml.figures import Boundary, Curves, Fit, figure
from vmlbench_suites.vml.layouts import methods_by_task
from vmlbench_suites.vml.tasks.images import PNEUMONIA
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

TASKS = (LINEAR, POLYNOMIAL, BLOBS, CIRCLES, PNEUMONIA)
OURS = {task: Arm(task, VML()) for task in TASKS}
BASE = {task: Arm(task, ICL()) for task in TASKS}
ARMS = [arms[task] for task in TASKS for arms in (OURS, BASE)]

SUITE = Suite(
    "vml-vs-icl",
    "VML against in-context learning, with no priors.",
    with_controls(*ARMS),
    reproduces="Tables 1, 2; Figs. 3, 4, 6, 15",
    needs="images, for pneumonia",
    tables=[partial(methods_by_task, arms=ARMS)],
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
            "VML beats ICL on regression and on images",
            "Xiao et al., Tables 1, 2",
            [Beats(OURS[task], BASE[task]) for task in (LINEAR, POLYNOMIAL, PNEUMONIA)],
        ),
        Claim(
            "VML equals ICL on blobs and circles",
            "Xiao et al., Tables 1, 2",
            [Beats(OURS[task], BASE[task]) for task in (BLOBS, CIRCLES)],
            margin=0.1,
        ),
    ],
)
