"""Sorting stored runs into table cells, so that no cell mixes runs of different settings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby, pairwise, product
from typing import Any

from vmlbench.analysis.gaps import Gap, Paths, run_options
from vmlbench.analysis.scores import Scores
from vmlbench.store.identity import by_setup, one_for_each_seed
from vmlbench.store.records import models_label, settings_label
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm
from vmlbench.support.hashing import digest
from vmlbench.task import Metric

Cast = frozenset[tuple[str, str]]  # Roles, each with its model's label.
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([mbt])(?![a-z\d])", re.IGNORECASE)


@dataclass(frozen=True)
class Entrant:
    """What a table compares: models, and the settings in which they depart from the suite."""

    models: Mapping[str, str]  # A label for each role.
    specs: Mapping[str, str]
    departures: Mapping[str, Any]

    @property
    def label(self) -> str:
        departures = f"[{settings_label(self.departures)}]" if self.departures else ""
        return f"{models_label(self.models)} {departures}".strip()

    def join(self, other: "Entrant") -> "Entrant | None":
        """Return an entrant with the departures of both, if they agree and share their models."""
        fewer, more = sorted((self, other), key=lambda entrant: len(entrant.models))
        departures = {**self.departures, **other.departures}
        agree = self.departures.items() <= departures.items()
        same_models = fewer.models.items() <= more.models.items()
        return replace(more, departures=departures) if agree and same_models else None

    @property
    def size(self) -> float | None:
        """The number of parameters that the model's label or spec states, as in `70B`."""
        sizes = {_size(self.models[role]) or _size(spec) for role, spec in self.specs.items()}
        return sizes.pop() if len(sizes) == 1 else None


@dataclass(frozen=True, eq=False)
class _Group:
    """Runs that differ in their seed alone."""

    runs: Sequence[StoredRun]
    settings: Mapping[str, Any]
    entrant: Entrant

    def serves(self, entrant: Entrant) -> bool:
        """Tell whether these runs of the entrant's models also have its settings."""
        own, settings = self.entrant, self.settings
        return own.departures.items() <= entrant.departures.items() and all(
            settings.get(key, value) == value for key, value in entrant.departures.items()
        )


class Board:
    """Complete runs, each under the arm whose settings are nearest to its own."""

    def __init__(
        self,
        runs: Iterable[StoredRun],
        arms: Iterable[Arm],
        seeds: int | None = None,
        paths: Paths | None = None,
    ) -> None:
        """A cell holds its arm's seeds, or the first `seeds`."""
        self._seeds, self.paths = seeds, paths or Paths()
        self._groups: defaultdict[str, defaultdict[Cast, list[_Group]]]
        self._groups = defaultdict(lambda: defaultdict(list))
        rivals = defaultdict(list)
        for arm in sorted(arms, key=lambda arm: len(arm.variant({}))):
            rivals[arm.task.name, arm.method.name].append(arm)
        earlier = {method: its[0].method.earlier_settings() for (_, method), its in rivals.items()}
        setups = by_setup((run for run in runs if run.complete), earlier)
        labels = _model_labels(runs[0] for runs in setups)
        for same_setup in setups:
            manifest = same_setup[0].manifest
            if candidates := rivals[manifest.task, manifest.method]:
                nearest = min(candidates, key=lambda arm: len(_departures(same_setup[0], arm)))
                for arm in filter(None, (nearest, nearest.shortens)):
                    self._add(same_setup, arm, labels)

    def _add(self, runs: list[StoredRun], arm: Arm, labels: dict[str, str]) -> None:
        manifest = runs[0].manifest
        models = {role: labels[digest(model.identity)] for role, model in manifest.models.items()}
        specs = {role: model.spec for role, model in manifest.models.items()}
        groups = self._groups[arm.key][frozenset(models.items())]
        departures = _departures(runs[0], arm)
        if manifest.version != type(arm.method).version:
            departures["older"] = f"version {manifest.version}"
        if any(group.entrant.departures == departures for group in groups):
            # Other prompts, other data, or another kind of answer.
            departures["older"] = f"#{digest([manifest.setup, manifest.framing])[:6]}"
        by_seed = one_for_each_seed(runs)
        groups.append(_Group(by_seed, _settings(runs[0], arm), Entrant(models, specs, departures)))

    def seeds(self, arm: Arm) -> range:
        return range(self._seeds or arm.seeds)

    def entrants(self, arms: Sequence[Arm]) -> list[Entrant]:
        """List the fewest entrants that between them show all the runs of `arms`.

        One command can give two methods different departures, so they are also tried together.
        """
        casts = (cast for arm in arms for cast in self._groups[arm.key].values())
        alone = self._needed(arms, [group.entrant for cast in casts for group in cast])
        if len(arms) == 1:
            return alone
        joined = (first.join(second) for first, second in combinations(alone, 2))
        return self._needed(arms, [*filter(None, joined)], alone)

    def _needed(self, arms: Sequence[Arm], *choices: Sequence[Entrant]) -> list[Entrant]:
        """Drop each entrant whose runs another shows too. Of equals, a later choice stays."""
        found = {
            (n, digest(entrant)): entrant for n, each in enumerate(choices) for entrant in each
        }
        shown = {
            key: frozenset(filter(None, (self._group(arm, entrant) for arm in arms)))
            for key, entrant in found.items()
        }
        showing = defaultdict(list)
        for groups in shown.values():
            for group in groups:
                showing[group].append(groups)

        def is_needed(groups: frozenset[_Group]) -> bool:
            others = min((showing[group] for group in groups), key=len, default=[])
            return bool(groups) and not any(groups < other for other in others)

        needed = {groups: found[key] for key, groups in sorted(shown.items()) if is_needed(groups)}
        return sorted(needed.values(), key=lambda entrant: entrant.label)

    def size_steps(self, arm: Arm) -> Iterator[tuple[Entrant, Entrant]]:
        """Pair each model with the next smaller one that has the same settings."""
        by_settings = defaultdict(list)
        for entrant in self.entrants([arm]):
            if entrant.size:
                by_settings[settings_label(entrant.departures)].append(entrant)
        for _, entrants in sorted(by_settings.items()):
            entrants.sort(key=lambda entrant: entrant.size or 0)
            classes = [list(alike) for _, alike in groupby(entrants, lambda entrant: entrant.size)]
            for smaller, larger in pairwise(classes):
                yield from product(larger, smaller)

    def scores(self, arm: Arm, entrant: Entrant, metric: Metric | None = None) -> Scores:
        """The entrant's runs of an arm, by the task's metric or another of theirs."""
        seeds = self.seeds(arm)
        runs = tuple(run for run in self.all_seeds(arm, entrant) if run.manifest.seed in seeds)
        own = {k: v for k, v in entrant.departures.items() if k in arm.settings or k == "prompts"}
        gap = Gap(
            arm.task.name, arm.method.name, run_options(entrant.specs, own, self._seeds, self.paths)
        )
        origin = None if "older" in entrant.departures else gap  # No command makes those now.
        return Scores(
            metric or arm.task.metric, runs, seeds=len(seeds), origin=origin, task=arm.task
        )

    def all_scores(self, arm: Arm, entrant: Entrant) -> Scores:
        """Like `scores`, with the runs beyond the seeds of a cell."""
        return replace(self.scores(arm, entrant), runs=self.all_seeds(arm, entrant))

    def all_seeds(self, arm: Arm, entrant: Entrant) -> tuple[StoredRun, ...]:
        """The entrant's runs of an arm, also those beyond the seeds of a cell."""
        group = self._group(arm, entrant)
        return tuple(group.runs) if group else ()

    def _group(self, arm: Arm, entrant: Entrant) -> _Group | None:
        by_cast, roles = self._groups[arm.key], entrant.models.items()
        casts = (frozenset(cast) for n in range(len(roles) + 1) for cast in combinations(roles, n))
        serving = (g for cast in casts for g in by_cast.get(cast, ()) if g.serves(entrant))
        return max(
            serving, key=lambda g: (len(g.entrant.models), len(g.entrant.departures)), default=None
        )


def _size(name: str) -> float | None:
    if found := _SIZE.search(name.partition("@")[0].rpartition("/")[2]):
        experts, number, unit = found.groups()
        return int(experts or 1) * float(number) * {"m": 1e6, "b": 1e9, "t": 1e12}[unit.lower()]
    return None


def _settings(run: StoredRun, arm: Arm) -> dict[str, Any]:
    """Return a run's settings, with what it did about those that its method has gained since."""
    unknown = dict.fromkeys(arm.settings)
    return {**unknown, **arm.method.earlier_settings(), **run.manifest.settings}


def _departures(run: StoredRun, arm: Arm) -> dict[str, Any]:
    settings = run.manifest.variant | _settings(run, arm)  # The former may name own prompts.
    return {key: value for key, value in settings.items() if value != arm.settings.get(key)}


def _model_labels(runs: Iterable[StoredRun]) -> dict[str, str]:
    """Give each model's identity a label of its own, also where users named two alike."""
    labels = {
        digest(model.identity): model.title
        for run in runs
        for model in run.manifest.models.values()
    }
    uses = Counter(labels.values())
    return {
        key: label if uses[label] == 1 else f"{label} #{key[:6]}" for key, label in labels.items()
    }
