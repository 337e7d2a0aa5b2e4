from functools import partial

from vmlbench.methods.vml import VML
from vmlbench.reporting.claims import Beats, Claim
from vmlbench.reporting.layout import Entry, Layout
from vmlbench.suite import Arm, Suite
from vmlbench_suites.vml.controls import entries, with_controls
from vmlbench_suites.vml.layouts import runs_by_model
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

# Model-translated, as are the templates.
METHOD = VML(prompt_set="zh", definition="这是一个回归任务。输入和输出各是一个实数。")
ARMS = [Arm(task, METHOD) for task in (LINEAR, POLYNOMIAL)]
ENTRIES = entries(*(Entry("VML", arm) for arm in ARMS))

SUITE = Suite(
    "chinese",
    "VML on two regressions, with every prompt in Chinese.",
    with_controls(*ARMS),
    reproduces="Table 3, bottom",
    tables=[Layout("table-3-chinese", ENTRIES, partial(runs_by_model, language="Chinese"))],
    claims=[
        Claim(
            "Chinese prompts do worse than English ones",
            "Xiao et al., Table 3",
            [Beats(Arm(arm.task, VML()), arm) for arm in ARMS],  # The English runs of `llms`.
        )
    ],
)
