"""A suite in a TOML file."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, get_args, get_type_hints

from pydantic import BeforeValidator, Field

from vmlbench.errors import UsageError, unknown
from vmlbench.method import Method
from vmlbench.own.layout import plain_suite
from vmlbench.registry import Registry
from vmlbench.suite import MAX_SEEDS, Arm, Suite
from vmlbench.support.hashing import digest
from vmlbench.support.small_files import read_small_file, read_toml
from vmlbench.tabular.file_formats import reader_of
from vmlbench.tabular.options import Keys, TableOptions
from vmlbench.tabular.split import Split
from vmlbench.tabular.to_task import read_table
from vmlbench.tabular.values import clean
from vmlbench.task import Task

MAX_ARMS = 2000
Entry = dict[str, Any]


def _one_or_more(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _entries(value: Any) -> Any:
    return [{"name": each} if isinstance(each, str) else each for each in _one_or_more(value)]


Values = Annotated[list[Any], BeforeValidator(_one_or_more), Field(min_length=1)]
Entries = Annotated[list[Entry], BeforeValidator(_entries), Field(min_length=1)]


class SuiteFile(Keys, frozen=True):
    name: str = ""
    summary: str = ""
    tasks: Entries
    methods: Entries
    models: Annotated[tuple[str, ...], BeforeValidator(_one_or_more)] = ()
    optimizer: str | None = None
    models_file: str | None = None
    prompts: str | None = None
    seeds: int = Field(default=5, ge=1, le=MAX_SEEDS)
    settings: Entry = Field(default_factory=dict)
    sweep: dict[str, Values] = Field(default_factory=dict)


def read_suite(path: Path, registry: Registry) -> tuple[SuiteFile, Suite, dict[str, Split]]:
    """Return the file's keys, its suite, and the split of each table that it names."""
    try:
        file = SuiteFile.read(read_toml(clean(read_small_file(path))))
        name = "-".join(re.findall(r"\w+", (file.name or path.stem).lower()[:50]))
        if not name or name in (*registry.suites, "all"):
            raise UsageError(f'The name {name!r} is not free. Add a line such as name = "mine".')
        builder = _Builder(file, path.parent, registry)
        arms = builder.arms()
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    summary = file.summary or f"The suite in {path.name}."
    return file, plain_suite(name, summary, arms, builder.splits), builder.splits


class _Builder:
    def __init__(self, file: SuiteFile, folder: Path, registry: Registry) -> None:
        self.file, self.folder, self.registry = file, folder, registry
        self.splits: dict[str, Split] = {}
        self.methods = [self._method(entry) for entry in file.methods]
        self.settings = {key for kind, _ in self.methods for key in kind.model_fields}

    def arms(self) -> list[Arm]:
        file = self.file
        for key in [*file.settings, *file.sweep]:
            if key in SuiteFile.model_fields and key not in self.settings:
                raise UsageError(f"Move {key!r} to the top of the file, above any [heading].")
        _check_keys([*file.settings, *file.sweep], self.settings)
        count = len(file.tasks) * len(file.methods) * math.prod(map(len, file.sweep.values()))
        if count > MAX_ARMS:
            raise UsageError(f"It has over {MAX_ARMS:,} combinations. Sweep fewer values.")
        arms: dict[str, Arm] = {}
        for task, its_settings in map(self._task, file.tasks):
            for (kind, own), swept in product(self.methods, self._sweep()):
                method = kind.with_settings({**file.settings, **swept, **its_settings, **own})
                arm = Arm(task, method, file.seeds)
                arms.setdefault(digest([task.name, kind.name, arm.settings]), arm)
        return list(arms.values())

    def _sweep(self) -> Iterator[Entry]:
        for values in product(*self.file.sweep.values()):
            yield dict(zip(self.file.sweep, values, strict=True))

    def _method(self, entry: Entry) -> tuple[type[Method], Entry]:
        if "name" not in entry:
            raise UsageError('Each method needs the key "name", as in name = "vml".')
        kind: type[Method] = _named("method", entry["name"], self.registry.methods)
        _check_keys(entry, ["name", *kind.model_fields])
        return kind, entry

    def _task(self, entry: Entry) -> tuple[Task[Any], Entry]:
        own_keys = ["name"] if "name" in entry else [*TableOptions.model_fields]
        if "name" in entry and "table" in entry:
            raise UsageError('A task has either "name", if it is built in, or "table". Drop one.')
        _check_keys(entry, ["name", *own_keys, *self.settings])
        settings = {key: value for key, value in entry.items() if key not in own_keys}
        if "name" in entry:
            task = _named("task", entry["name"], self.registry.tasks)
        else:
            options = TableOptions.read({key: entry[key] for key in own_keys if key in entry})
            for key in entry.keys() & {"table", "test"}:
                beside = self.folder / entry[key]
                if reader_of(beside) or beside.exists():
                    options = options.model_copy(update={key: str(beside)})
            split = read_table(options)
            self.splits[split.name], task = split, split.task()
        return for_methods(task, [kind for kind, _ in self.methods]), settings


def for_methods(task: Task[Any], kinds: Sequence[type[Method]]) -> Task[Any]:
    """Make a task refuse, when it is planned, a method that is written for other data."""

    def load(seed: int, data_dir: Path | None, /, **options: Any) -> Any:
        data = task.load(seed, data_dir, **options)
        for kind in kinds:
            if not isinstance(data, _data_type(kind)):
                raise UsageError(
                    f"The method {kind.name!r} doesn't work on the task {task.name!r}. "
                    "Leave one of them out."
                )
        return data

    return replace(task, load=load)


def _data_type(kind: type[Method]) -> type:
    """Read it from the annotation `Context[...]` of the method's `run`, if that names a class."""
    try:
        (wanted,) = get_args(get_type_hints(kind.run)["context"])
        isinstance(None, wanted)  # `Any` and protocols raise here.
    except (KeyError, NameError, TypeError, ValueError):
        return object
    return wanted  # type: ignore[no-any-return]


def _named(kind: str, name: object, known: Mapping[str, Any]) -> Any:
    if (key := str(name).strip().lower()) not in known:
        raise unknown(kind, str(name), known)
    return known[key]


def _check_keys(keys: Iterable[str], valid: Iterable[str]) -> None:
    names = set(valid)
    for key in keys:
        if key not in names:
            raise unknown("key", key, sorted(names))
