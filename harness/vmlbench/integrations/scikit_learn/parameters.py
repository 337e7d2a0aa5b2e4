"""An estimator's parameters, as the settings of a method and the options of a runner."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, Self, TypeVar
from uuid import uuid4

from sklearn.base import BaseEstimator

from vmlbench.backends.model import DEFAULT_MODEL
from vmlbench.errors import UsageError, unknown
from vmlbench.methods.vml import VML
from vmlbench.support.downloads import cache_folder

Init = TypeVar("Init", bound=Callable[..., None])
# The keywords of `vmlbench.run` that `run_options` doesn't take.
_OWN_PARAMETERS = {"model", "optimizer", "prior", "settings", "results"}
_OF_SUITES = {"target", "task", "method", "seeds", "curves"}
_CAPS = ("max_cost", "max_calls")


def _naming_each_setting(init: Init) -> Init:
    """Spell out `**vml` in the signature, which is where scikit-learn finds the parameters."""
    *named, _ = signature(init).parameters.values()
    settings = [Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in VML.model_fields]
    vars(init)["__signature__"] = signature(init).replace(parameters=[*named, *settings])
    return init


class Parameters(BaseEstimator):  # type: ignore[misc]
    """Each setting of `VML` is a parameter too. One that is None has its default."""

    @_naming_each_setting
    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        optimizer: str | None = None,
        settings: Mapping[str, Any] | None = None,
        digits: int = 6,
        max_unanswered: float = 0.1,
        random_state: Any = 0,
        results: str | Path | None = None,
        max_cost: float | None = None,
        max_calls: int | None = None,
        run_options: Mapping[str, Any] | None = None,
        **vml: Any,
    ) -> None:
        for name in vml.keys() - VML.model_fields.keys():
            raise unknown("parameter", name, self._get_param_names())
        self.model = model
        self.optimizer = optimizer
        self.settings = settings
        self.digits = digits
        self.max_unanswered = max_unanswered
        self.random_state = random_state
        self.results = results
        self.max_cost = max_cost
        self.max_calls = max_calls
        self.run_options = run_options
        for name in VML.model_fields:
            setattr(self, name, vml.get(name))
        self._account = uuid4().hex

    def __sklearn_clone__(self) -> Self:
        """Clones spend from one account, so that a cap holds for a whole search."""
        clone: Self = super().__sklearn_clone__()
        clone._account = self._account
        return clone

    def _settings(self) -> dict[str, Any]:
        """Return those that are given. A parameter goes before the same key in `settings`."""
        for key in (self.settings or {}).keys() - VML.model_fields.keys():
            raise unknown("setting", key, VML.model_fields)
        named = {name: v for name in VML.model_fields if (v := getattr(self, name)) is not None}
        given = {**(self.settings or {}), **named}
        # A grid may hold NumPy's numbers.
        return {key: v.item() if hasattr(v, "item") else v for key, v in given.items()}

    @property
    def _options(self) -> dict[str, Any]:
        """Return the keywords of `vmlbench.run` for a call."""
        options = dict(self.run_options or {})
        for name in options.keys() & _OWN_PARAMETERS:
            raise UsageError(f"{name} is a parameter of the estimator. Move it out of run_options.")
        for name in options.keys() & _OF_SUITES:
            raise UsageError(f"An estimator makes one run of vml. Drop {name} from run_options.")
        if not isinstance(self.model, str):
            raise UsageError(f"model takes one spec, not {self.model!r}. Try several in a grid.")
        caps = {name: v for name in _CAPS if (v := getattr(self, name)) is not None}
        return {"model": self.model, "account": self._account, **options, **caps}

    @property
    def _results(self) -> Path:
        return cache_folder("estimators") if self.results is None else Path(self.results)
