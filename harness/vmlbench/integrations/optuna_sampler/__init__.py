"""`LLMSampler`, and its parts."""

from vmlbench.errors import require

require("hpo", "optuna")
