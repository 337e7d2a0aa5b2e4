"""A benchmark harness and reproducibility suite for LLMs as learners and optimizers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vmlbench.api.ask import ask as ask
    from vmlbench.api.compare import compare as compare
    from vmlbench.api.export import export as export
    from vmlbench.api.list_suites import list_suites as list_suites
    from vmlbench.api.report import report as report
    from vmlbench.api.run import run as run
    from vmlbench.api.show import show as show
    from vmlbench.api.verify import verify as verify
    from vmlbench.integrations.optuna_sampler import LLMSampler as LLMSampler
    from vmlbench.integrations.scikit_learn.estimators import VMLClassifier as VMLClassifier
    from vmlbench.integrations.scikit_learn.estimators import VMLRegressor as VMLRegressor

# Each name is imported on first use, so that the command line starts at once.
_MODULES = {
    "LLMSampler": "integrations.optuna_sampler",
    "VMLClassifier": "integrations.scikit_learn.estimators",
    "VMLRegressor": "integrations.scikit_learn.estimators",
    "ask": "api.ask",
    "compare": "api.compare",
    "export": "api.export",
    "list_suites": "api.list_suites",
    "report": "api.report",
    "run": "api.run",
    "show": "api.show",
    "verify": "api.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'vmlbench' has no attribute {name!r}")
    return getattr(import_module(f"vmlbench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(_MODULES)
