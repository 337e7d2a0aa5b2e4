"""`vmlbench redo`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from vmlbench.api.choosing import Catalogue
from vmlbench.errors import UsageError
from vmlbench.reporting.commands import commands
from vmlbench.runner.workspace import Workspace
from vmlbench.store.runs import StoredRun, find_run, set_aside


def redo(
    runs: str | StoredRun | Iterable[str | StoredRun], results: str | Path = "results"
) -> list[str]:
    """Move runs to `superseded/`, and return the commands that make them afresh.

    A run is one that `vmlbench.runs` gave, its id, or a part of its id that fits no other.
    """
    named = [runs] if isinstance(runs, str | StoredRun) else runs
    ids = {
        each.id if isinstance(each, StoredRun) else find_run(Path(results), each).id
        for each in named
    }
    catalogue = Catalogue(Path(results))
    chosen = [run for run in catalogue.runs if run.id in ids]
    if absent := ids - {run.id for run in chosen}:
        raise UsageError(f"{results} doesn't hold {min(absent)}. Name its folder with --results.")
    again = list(_commands(catalogue, chosen))
    workspace, methods = Workspace(Path(results)), catalogue.registry.methods
    folders: dict[Path, None] = {}
    for run in chosen:
        method = methods.get(run.manifest.method)
        copies = workspace.copies(run.manifest, method.earlier_settings() if method else {})
        folders |= dict.fromkeys([run.folder, *(copy.folder for copy in copies)])
    workspace.prepare()
    with ExitStack() as locks:
        for folder in {folder.name: folder for folder in folders}.values():
            if not (lock := workspace.try_lock(folder)):
                raise UsageError(f"{folder} is being run. Stop that command first.")
            locks.callback(lock.release)
        for folder in folders:
            set_aside(folder)
    return again


def _commands(catalogue: Catalogue, runs: Sequence[StoredRun]) -> Iterator[str]:
    """Name for each run the smallest suite that has it."""
    left, gaps = set(runs), defaultdict(list)
    for suite in sorted(catalogue.registry.suites.values(), key=lambda suite: len(suite.arms)):
        for arm in suite.arms:
            for run, gap in catalogue.board.origins(arm):
                if run in left:
                    left.remove(run)
                    gaps[suite.name].append(gap)
    for name, own in gaps.items():
        yield from commands(name, own)
