"""The optimizers and their controls, set up to be compared under one budget.

Their own limits on steps and calls are lifted, and none has a setting of the learner.
"""

from typing import Any

from vmlbench.method import Method
from vmlbench.methods.ape import APE
from vmlbench.methods.controls import Echo
from vmlbench.methods.gepa import GEPA
from vmlbench.methods.icl import ICL
from vmlbench.methods.opro import OPRO
from vmlbench.methods.probe import Gold, Untrained
from vmlbench.methods.shuffled import ShuffledVML
from vmlbench.methods.vml import VML
from vmlbench.methods.vml_plus import VMLPlus

STEPS = 1000
JUDGES = 20  # The examples by which an optimizer chooses, as in APE's code.
HOLDOUT: dict[str, Any] = {"holdout": JUDGES, "holdout_share": 0.67}

OPTIMIZERS: dict[str, Method] = {
    "VML": VML(steps=STEPS),
    "VML+": VMLPlus(steps=STEPS),
    "APE": APE(candidates=STEPS, judges=JUDGES, ranking="training_score"),
    "GEPA": GEPA(budget=100 * STEPS, **HOLDOUT),
    "OPRO": OPRO(
        steps=STEPS, batch_size=3, candidates=8, optimizer_temperature=1, reuse=True, **HOLDOUT
    ),
}
CONTROLS: dict[str, Method] = {
    "Untrained": Untrained(),
    "ICL": ICL(),
    "Gold instruction": Gold(),
    "Echo": Echo(),
    "Shuffled labels": ShuffledVML(steps=STEPS),
}
