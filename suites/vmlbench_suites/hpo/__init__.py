"""The article on LLM-driven hyperparameter optimisation, and Zhang et al.'s test functions."""

from vmlbench.hpo.llm import PROMPTS
from vmlbench_suites.hpo.suites import HPO_FUNCTIONS, HPO_SVC, HPO_XGBOOST

COMPONENTS = (PROMPTS, HPO_SVC, HPO_XGBOOST, HPO_FUNCTIONS)
