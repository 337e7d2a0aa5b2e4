"""`LLMSampler` and `TunerSampler`, and their parts."""

from vmlbench.errors import require

require("hpo", "optuna")
