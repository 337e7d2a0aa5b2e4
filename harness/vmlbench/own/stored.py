"""`own/` in a results folder: users' rows and suites, so that no report needs their files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import structs

from vmlbench.chat import Record
from vmlbench.own.layout import plain_suite
from vmlbench.registry import Registry
from vmlbench.store.files import read_json, write_json
from vmlbench.suite import Arm, Suite
from vmlbench.support.hashing import digest
from vmlbench.tabular.split import Split


class _StoredArm(Record, frozen=True):
    task: str
    method: str
    settings: dict[str, Any]
    seeds: int


class _StoredSuite(Record, frozen=True):
    name: str
    summary: str
    arms: list[_StoredArm]


@dataclass(frozen=True)
class OwnFolder:
    results: Path

    @property
    def folder(self) -> Path:
        return self.results / "own"

    def unscored(self, kind: str) -> Path:
        """A results folder for runs that have no score. It lies too deep for reports to find."""
        return self.folder / "calls" / kind

    def split(self, task: str) -> Split | None:
        path = self._split_file(task)
        return read_json(path, Split) if path.is_file() else None

    def keep_split(self, split: Split) -> None:
        if self.split(split.name) != split:
            write_json(self._split_file(split.name), split)

    def keep_suite(self, suite: Suite) -> None:
        """Add to the arms that it had before, since their runs are still among the results."""
        path = self.folder / "suites" / f"{suite.name}.suite.json"
        old = [read_json(path, _StoredSuite)] if path.exists() else []
        new = _merged([*old, _StoredSuite(suite.name, suite.summary, [*map(_stored, suite.arms)])])
        if [new] != old:
            write_json(path, new)

    def _split_file(self, task: str) -> Path:
        return self.folder / "tasks" / f"{task}.json.gz"


def registry_for(results: Path) -> Registry:
    """Return what is installed, with the users' tables and suites that were run into `results`.

    An arm whose plugin has since gone is left out.
    """
    places = ("own/", "*/own/", "*/*/own/")  # A results folder may be copied into another.
    folders = [own for place in places for own in results.glob(place)]
    registry = Registry.installed()
    tasks, methods = registry.tasks, registry.methods
    paths = (path for folder in folders for path in folder.glob("tasks/*.json.gz"))
    splits = {split.name: split for split in (read_json(path, Split) for path in paths)}
    for name, split in splits.items():
        tasks.setdefault(name, split.task())
    copies = defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.glob("suites/*.suite.json")):
        copies[path.name.removesuffix(".suite.json")].append(read_json(path, _StoredSuite))
    for name, suite in zip(copies, map(_merged, copies.values()), strict=True):
        arms = [
            Arm(tasks[arm.task], methods[arm.method].with_settings(arm.settings), arm.seeds)
            for arm in suite.arms
            if arm.task in tasks and arm.method in methods
        ]
        registry.suites.setdefault(name, plain_suite(name, suite.summary, arms, splits))
    return registry


def _stored(arm: Arm) -> _StoredArm:
    settings = arm.method.model_dump(mode="json", exclude_unset=True)
    return _StoredArm(arm.task.name, arm.method.name, settings, arm.seeds)


def _merged(suites: Sequence[_StoredSuite]) -> _StoredSuite:
    arms = {digest([a.task, a.method, a.settings]): a for suite in suites for a in suite.arms}
    return structs.replace(suites[-1], arms=list(arms.values()))
