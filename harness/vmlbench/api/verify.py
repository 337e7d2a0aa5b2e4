"""`vmlbench verify`."""

from pathlib import Path

from vmlbench.errors import UsageError
from vmlbench.own.stored import registry_for
from vmlbench.runner.verification import Check, Checker
from vmlbench.store.runs import run_folders
from vmlbench.support.sync import wait_for


def verify(results: str | Path = "results", *, data_dir: str | Path | None = None) -> list[Check]:
    """Replay every run from its journal, with no model, and return what was found in each."""
    if data_dir is not None and not Path(data_dir).is_dir():
        raise UsageError(f"{data_dir} is not a folder. Check --data-dir.")
    folders = run_folders(Path(results))
    checker = Checker(registry_for(Path(results)), Path(data_dir) if data_dir else None)

    async def check_all() -> list[Check]:
        return [await checker.check(folder) for folder in folders]

    return wait_for(check_all())
