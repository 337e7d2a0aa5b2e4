"""The article on LLM-driven hyperparameter optimisation, test functions, and Bayesmark."""

from vmlbench.hpo.llm import PROMPTS
from vmlbench_suites.bayesmark import HPO_BAYESMARK
from vmlbench_suites.hpo.suites import HPO_FUNCTIONS, HPO_SVC, HPO_XGBOOST

COMPONENTS = (PROMPTS, HPO_SVC, HPO_XGBOOST, HPO_FUNCTIONS, HPO_BAYESMARK)
