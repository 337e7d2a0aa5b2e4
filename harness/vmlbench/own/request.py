"""What `run` was asked for: suites by name, suites in TOML files, or a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from vmlbench.errors import UsageError, unknown
from vmlbench.method import Method
from vmlbench.methods.controls import Constant, Sklearn
from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.own.layout import plain_suite
from vmlbench.own.search_layout import SearchSuite
from vmlbench.own.stored import OwnFolder, registry_for
from vmlbench.own.suite_file import for_methods, read_suite
from vmlbench.registry import Registry
from vmlbench.suite import Arm, Suite
from vmlbench.tabular.file_formats import reader_of
from vmlbench.tabular.grid import some
from vmlbench.tabular.options import TableOptions
from vmlbench.tabular.split import Split
from vmlbench.tabular.to_task import read_table

TABLE_METHODS: tuple[type[Method], ...] = (VML, ICL, Sklearn, Constant)
TABLE_KEYS = TableOptions.model_fields.keys() - {"table", "target"}
SHARED_KEYS = {"test", "metric", "header"}  # A method's own setting of such a name goes first.


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


Wanted = str | Path | Suite | DataFrame  # A suite, its name or its TOML file, or a table.


@dataclass
class Asked:
    settings: Mapping[str, Any]  # For the methods.
    suites: list[Suite] = field(default_factory=list)
    # What a suite's file names. The command line goes before it.
    models: list[str] = field(default_factory=list)
    optimizer: str | None = None
    prompts: Path | None = None
    models_file: Path | None = None
    needs_model: bool = True

    own: list[Suite] = field(default_factory=list)
    splits: dict[str, Split] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        searched = [each.search.split for each in self.own if isinstance(each, SearchSuite)]
        return [
            line
            for split in (*self.splits.values(), *searched)
            for line in (f"{split.source}:", *(f"  {note}" for note in split.notes))
        ]

    def save(self, results: Path) -> None:
        folder = OwnFolder(results)
        for split in self.splits.values():
            folder.keep_split(split)
        for suite in self.own:
            folder.keep_suite(suite)
            if isinstance(suite, SearchSuite):
                folder.keep_search(suite.search)


def read_request(
    wanted: Sequence[Wanted],
    registry: Registry,
    table_options: Mapping[str, Any],  # Those that have an option of their own, such as --target.
    settings: Mapping[str, Any],
    methods: Sequence[str],
    results: Path,
) -> Asked:
    if "target" in table_options:
        if len(wanted) != 1 or not _may_be_table(wanted[0], registry):
            raise UsageError("--target goes with one table, as in: run prices.csv --target Price")
        return _table(wanted[0], table_options, registry, settings, methods)
    for key in table_options:
        raise UsageError(f"--{key} goes with a table and --target. A suite's tasks have their own.")
    if not wanted:
        raise UsageError("Name a suite to run. `vmlbench list` shows them.")
    named = [each for each in wanted if isinstance(each, str | Path | Suite)]
    if len(named) < len(wanted):
        raise UsageError('Give names, paths or suites, or a data frame with target="COLUMN".')
    asked = Asked(settings)
    for each in dict.fromkeys(named):
        if isinstance(each, Suite):
            asked.suites.append(each)
            if isinstance(each, SearchSuite):
                asked.own.append(each)
        elif _ending(each) == ".toml":
            _add_file(asked, Path(each), registry, alone=len(set(wanted)) == 1)
        elif reader_of(Path(each)) or "/" in str(each):
            raise UsageError(f"Name the column of {each} to predict, with --target COLUMN.")
        else:  # An own suite that was run before is known by its name, but is no part of `all`.
            known = each == "all" or each in registry.suites
            where = registry if known else registry_for(results)
            asked.suites += where.find_suites([str(each)])
    asked.suites = [_joined(each, methods, registry) for each in dict.fromkeys(asked.suites)]
    _check_methods(methods, asked.suites, registry)
    return asked


def _joined(suite: Suite, names: Sequence[str], registry: Registry) -> Suite:
    """An open suite takes any installed method that is named."""
    own = {arm.method.name for arm in suite.arms}
    kinds = [kind for name, kind in registry.methods.items() if name in names and name not in own]
    if not (suite.is_open and kinds):
        return suite
    joined = suite.joined_by(*(kind.with_settings({}) for kind in kinds))
    tasks = {arm.task: for_methods(arm.task, kinds) for arm in suite.arms}
    return replace(joined, arms=[replace(arm, task=tasks[arm.task]) for arm in joined.arms])


def _check_methods(names: Sequence[str], suites: Sequence[Suite], registry: Registry) -> None:
    """A method that these suites lack isn't unknown. Say what it takes to run it."""

    def has(suite: Suite, name: str) -> bool:
        return any(arm.method.name == name for arm in suite.arms)

    for name in names:
        if name in registry.methods and not any(has(suite, name) for suite in suites):
            others = [suite.name for suite in registry.suites.values() if has(suite, name)]
            message = (
                f"There are no runs of {name} in {some([suite.name for suite in suites])}. "
                f"List it in a TOML file{f', or run it in {some(others, 3)}' if others else ''}."
            )
            try:
                registry.methods[name].check_installed()
            except UsageError as error:
                message += f" Also, {error}"
            raise UsageError(message)


def _ending(name: str | Path) -> str:
    return Path(name).suffix.lower()


def _may_be_table(name: Wanted, registry: Registry) -> bool:
    if not isinstance(name, str | Path):
        return not isinstance(name, Suite)
    if _ending(name) == ".toml":
        return False
    return name not in (*registry.suites, "all") or Path(name).exists()


def _table(
    table: Wanted,
    table_options: Mapping[str, Any],
    registry: Registry,
    settings: Mapping[str, Any],
    methods: Sequence[str],
) -> Asked:
    for name in set(methods) - registry.methods.keys():
        raise unknown("method", name, registry.methods)
    kinds = [registry.methods[name] for name in dict.fromkeys(methods)] or TABLE_METHODS
    theirs = {key for kind in kinds for key in kind.model_fields}
    valid, keys = TABLE_KEYS | theirs, TABLE_KEYS - (theirs & SHARED_KEYS)
    for key in settings.keys() - valid:
        raise unknown("setting", key, sorted(valid))
    own_keys = {key: settings[key] for key in settings.keys() & keys}
    split = read_table(TableOptions.read({"table": table, **own_keys, **table_options}))
    task, splits = for_methods(split.task(), kinds), {split.name: split}
    rest = {key: value for key, value in settings.items() if key not in keys}
    arms = [Arm(task, kind.with_settings(rest)) for kind in kinds]
    suite = plain_suite(split.name, f"{split.schema.target} in {split.source}.", arms, splits)
    return Asked({}, [suite], own=[suite], splits=splits)


def _add_file(asked: Asked, path: Path, registry: Registry, *, alone: bool) -> None:
    file, suite, splits = read_suite(path, registry)
    if not alone and (file.models or file.optimizer or file.prompts or file.models_file):
        raise UsageError(f"{path} names its own models or prompts. Run it in a command of its own.")
    asked.suites.append(suite)
    asked.own.append(suite)
    asked.splits |= splits
    asked.models, asked.optimizer = list(file.models), file.optimizer
    asked.prompts = path.parent / file.prompts if file.prompts else None
    asked.models_file = path.parent / file.models_file if file.models_file else None
