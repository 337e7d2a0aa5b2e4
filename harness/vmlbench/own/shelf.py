"""`own/` in a results folder: users' rows and suites, so that no report needs their files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vmlbench.chat import Record
from vmlbench.hashing import digest
from vmlbench.own.split import Split
from vmlbench.store.files import read_json, write_json
from vmlbench.suite import Arm, Suite

if TYPE_CHECKING:
    from vmlbench.registry import Registry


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
class Shelf:
    results: Path

    @property
    def folder(self) -> Path:
        return self.results / "own"

    def split(self, task: str) -> Split | None:
        path = self._split_file(task)
        return read_json(path, Split) if path.is_file() else None

    def keep_split(self, split: Split) -> None:
        if self.split(split.name) != split:
            write_json(self._split_file(split.name), split)

    def keep_suite(self, suite: Suite) -> None:
        """Add to the arms that it had before, since their runs are still among the results."""
        path = self.folder / "suites" / f"{suite.name}.json"
        old = read_json(path, _StoredSuite) if path.exists() else None
        arms = {
            digest([arm.task, arm.method, arm.settings]): arm
            for arm in [*(old.arms if old else []), *map(_stored, suite.arms)]
        }
        if (new := _StoredSuite(suite.name, suite.summary, list(arms.values()))) != old:
            write_json(path, new)

    def register(self, registry: "Registry") -> None:
        """Add the tasks and suites. An arm is left out if its plugin is no longer installed."""
        paths = sorted(self.folder.glob("tasks/*.json.gz"))
        splits = {split.name: split for split in (read_json(path, Split) for path in paths)}
        for name, split in splits.items():
            registry.tasks.setdefault(name, split.task())
        for path in sorted(self.folder.glob("suites/*.json")):
            stored = read_json(path, _StoredSuite)
            registry.suites.setdefault(path.stem, _restored(path.stem, stored, registry, splits))

    def _split_file(self, task: str) -> Path:
        return self.folder / "tasks" / f"{task}.json.gz"


def _stored(arm: Arm) -> _StoredArm:
    settings = arm.method.model_dump(mode="json", exclude_unset=True)
    return _StoredArm(arm.task.name, arm.method.name, settings, arm.seeds)


def _restored(
    name: str, stored: _StoredSuite, registry: "Registry", splits: Mapping[str, Split]
) -> Suite:
    from vmlbench.own.layout import own_suite

    tasks, methods = registry.tasks, registry.methods
    arms = [
        Arm(tasks[arm.task], methods[arm.method].with_settings(arm.settings), arm.seeds)
        for arm in stored.arms
        if arm.task in tasks and arm.method in methods
    ]
    return own_suite(name, stored.summary, arms, splits)
