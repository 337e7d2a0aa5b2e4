"""Which of a suite's runs are wanted, and how they depart from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from vmlbench.errors import UsageError, unknown
from vmlbench.suite import MAX_SEEDS, Arm, Suite
from vmlbench.support.names import listed


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Each field is the option of `vmlbench run` with that name. `settings` is `--set`."""

    target: str | None = None
    test: Any = None
    metric: str | None = None
    task: str | Sequence[str] = ()
    method: str | Sequence[str] = ()
    seeds: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    curves: bool = False
    rescore: bool = False

    def __post_init__(self) -> None:
        if self.seeds is not None and not 1 <= self.seeds <= MAX_SEEDS:
            raise UsageError(f"--seeds must be from 1 to {MAX_SEEDS:,}, not {self.seeds}.")

    @property
    def table_options(self) -> dict[str, Any]:
        options = {"target": self.target, "test": self.test, "metric": self.metric}
        return {key: value for key, value in options.items() if value is not None}

    def arms(self, suites: Iterable[Suite]) -> list[Arm]:
        arms = [arm for suite in suites for arm in suite.arms]
        tasks, methods = listed(self.task), listed(self.method)
        _check_names("task", tasks, {arm.task.name for arm in arms})
        _check_names("method", methods, {arm.method.name for arm in arms})
        arms = [
            arm
            for arm in arms
            if (not tasks or arm.task.name in tasks) and (not methods or arm.method.name in methods)
        ]
        if not arms:
            raise UsageError("No run has both that task and that method. Drop --task or --method.")
        keys = ((*type(arm.method).model_fields, *arm.task.options_in({})) for arm in arms)
        _check_names("setting", self.settings, set().union(*keys))
        return arms


def _check_names(kind: str, names: Iterable[str], valid: set[str]) -> None:
    for name in names:
        if name not in valid:
            raise unknown(kind, name, sorted(valid))
