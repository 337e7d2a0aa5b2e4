"""`own/` in a results folder: users' rows and suites, so that no report needs their files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from msgspec import structs

from vmlbench.chat import Record
from vmlbench.own.layout import plain_suite
from vmlbench.own.search import OwnSearch
from vmlbench.own.search_layout import search_suite
from vmlbench.registry import Registry
from vmlbench.reporting.terminal import notify
from vmlbench.store.files import ReadError, read_json, write_json
from vmlbench.suite import Arm, Suite
from vmlbench.support.hashing import digest
from vmlbench.tabular.split import Split

T = TypeVar("T")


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

    @staticmethod
    def results_around(folder: Path) -> Path:
        """Return the results folder that an `unscored` one lies in. Any other stands for itself."""
        outer = folder.parent.parent.parent
        return outer if OwnFolder(outer).unscored(folder.name) == folder else folder

    def split(self, task: str) -> Split | None:
        return _read_sound(self._split_file(task), Split)

    def keep_split(self, split: Split) -> None:
        if self.split(split.name) != split:
            write_json(self._split_file(split.name), split)

    def keep_search(self, search: OwnSearch) -> None:
        path = self.folder / "searches" / f"{search.name}.json.gz"
        if _read_sound(path, OwnSearch) != search:
            write_json(path, search)

    def keep_suite(self, suite: Suite) -> None:
        """Add to the arms that it had before, since their runs are still among the results."""
        path = self.folder / "suites" / f"{suite.name}.suite.json"
        old = [stored] if (stored := _read_sound(path, _StoredSuite)) else []
        new = _merged([*old, _StoredSuite(suite.name, suite.summary, [*map(_stored, suite.arms)])])
        if [new] != old:
            write_json(path, new)

    def _split_file(self, task: str) -> Path:
        return self.folder / "tasks" / f"{task}.json.gz"


def registry_for(results: Path) -> Registry:
    """Return what is installed, with the users' tables and suites that were run into `results`.

    An arm whose plugin has since gone is left out.
    """
    registry = Registry.installed()
    tasks, methods = registry.tasks, registry.methods
    splits = {split.name: split for _, split in own_files(results, "tasks/*.json.gz", Split)}
    for name, split in splits.items():
        tasks.setdefault(name, split.task())
    searches = {each.name: each for _, each in own_files(results, "searches/*.json.gz", OwnSearch)}
    for name, search in searches.items():
        tasks.setdefault(name, search.task())
    copies = defaultdict(list)
    for path, suite in own_files(results, "suites/*.suite.json", _StoredSuite):
        copies[path.name.removesuffix(".suite.json")].append(suite)
    for name, suite in zip(copies, map(_merged, copies.values()), strict=True):
        arms = [
            Arm(tasks[arm.task], methods[arm.method].with_settings(arm.settings), arm.seeds)
            for arm in suite.arms
            if arm.task in tasks and arm.method in methods
        ]
        if name in searches:
            registry.suites.setdefault(name, search_suite(searches[name], arms))
        else:
            registry.suites.setdefault(name, plain_suite(name, suite.summary, arms, splits))
    return registry


def own_files(results: Path, pattern: str, kind: type[T]) -> Iterator[tuple[Path, T]]:
    """Read files of `own/`, after those of any results folder that was copied into this one."""
    for place in ("*/*/own", "*/own", "own"):
        for path in sorted(results.glob(f"{place}/{pattern}")):
            if content := _read_sound(path, kind):
                yield path, content


def _read_sound(path: Path, kind: type[T]) -> T | None:
    """A damaged file is named and counts as absent, so that the command that made it mends it."""
    try:
        return read_json(path, kind) if path.is_file() else None
    except ReadError as error:
        notify(f"{error.cause} The command that made its runs writes it again.")
        return None


def _stored(arm: Arm) -> _StoredArm:
    settings = arm.method.model_dump(mode="json", exclude_unset=True)
    return _StoredArm(arm.task.name, arm.method.name, settings, arm.seeds)


def _merged(suites: Sequence[_StoredSuite]) -> _StoredSuite:
    arms = {digest([a.task, a.method, a.settings]): a for suite in suites for a in suite.arms}
    return structs.replace(suites[-1], arms=list(arms.values()))
