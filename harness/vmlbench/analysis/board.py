"""Sorting stored runs into table cells, so that no cell mixes runs of different settings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, groupby, pairwise, product
from typing import Any

from vmlbench.analysis.entrants import Entrant as Entrant
from vmlbench.analysis.entrants import Group
from vmlbench.analysis.gaps import ELSEWHERE, Gap, Missing, Paths, run_options
from vmlbench.analysis.labels import ModelLabels, identities
from vmlbench.analysis.scores import Scores
from vmlbench.store.identity import by_setup, one_for_each_seed, setup_of
from vmlbench.store.records import Manifest, models_label, settings_label
from vmlbench.store.runs import StoredRun
from vmlbench.suite import Arm
from vmlbench.support.hashing import digest
from vmlbench.task import Metric

Cast = frozenset[tuple[str, str]]  # Roles, each with its model's label or identity.
_Index = defaultdict[str, defaultdict[Cast, list[Group]]]  # By an arm's key.


class Board:
    """Stored runs, each under the arm whose settings are nearest to its own."""

    def __init__(
        self,
        runs: Iterable[StoredRun],
        arms: Iterable[Arm],
        seeds: int | None = None,
        paths: Paths | None = None,
    ) -> None:
        """A cell holds its arm's seeds, or the first `seeds`."""
        self._seeds, self.paths = seeds, paths or Paths()
        self._groups: _Index = defaultdict(lambda: defaultdict(list))  # Complete runs, by label.
        self._started: _Index = defaultdict(lambda: defaultdict(list))  # All runs, by identity.
        self._identities: dict[str, str] = {}  # By label.
        self._newest: dict[str, Manifest] = {}  # By arm and choice of prompts.
        runs, self.arms = list(runs), list(arms)
        self.labels = ModelLabels(runs)
        rivals = defaultdict(list)
        for arm in sorted(self.arms, key=lambda arm: len(arm.variant({}))):
            rivals[arm.task.name, arm.method.name].append(arm)
        earlier = {method: its[0].method.earlier_settings() for (_, method), its in rivals.items()}
        unfinished = ([run] for run in runs if not run.complete)
        for same_setup in (*by_setup((run for run in runs if run.complete), earlier), *unfinished):
            manifest = same_setup[0].manifest
            if candidates := rivals[manifest.task, manifest.method]:
                nearest = min(candidates, key=lambda arm: len(_departures(same_setup[0], arm)))
                for arm in filter(None, (nearest, nearest.shortens)):
                    self._add(same_setup, arm)

    def _add(self, runs: list[StoredRun], arm: Arm) -> None:
        first, manifest = runs[0], runs[0].manifest
        specs = {role: model.spec for role, model in manifest.models.items()}
        started = self._started[arm.key][frozenset(identities(first).items())]
        departures = _departures(first, arm)
        if self._has_older_prompts(first, arm):
            departures["older"] = f"#{digest(manifest.templates)[:6]}"
        if manifest.version != type(arm.method).version:
            departures["older"] = f"version {manifest.version}"
        if first.complete and any(group.entrant.departures == departures for group in started):
            # Other prompts, other data, or another kind of answer.
            departures["older"] = f"#{digest([manifest.setup, manifest.framing])[:6]}"
        by_labels = defaultdict(list)
        for run in one_for_each_seed(runs):
            by_labels[frozenset(self.labels.of(run).items())].append(run)
        for cast, alike in by_labels.items():
            entrant = Entrant(dict(sorted(cast)), specs, departures)
            started.append(group := Group(alike, _settings(first, arm), entrant))
            if first.complete:
                self._groups[arm.key][cast].append(group)
                self._identities |= {label: identities(first)[role] for role, label in cast}

    def _has_older_prompts(self, run: StoredRun, arm: Arm) -> bool:
        """Tell whether a later run of the arm, with any model, had a template worded otherwise."""
        own = run.manifest
        key = digest([arm.key, own.settings.get("prompt_set"), own.variant.get("prompts")])
        newest = self._newest.setdefault(key, own)  # Complete runs come first, the newest ahead.
        return own.created < newest.created and any(
            newest.templates.get(name, text) != text for name, text in own.templates.items()
        )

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

        def is_needed(groups: frozenset[Group]) -> bool:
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
        return self._scores(arm, entrant, metric or arm.task.metric, self.seeds(arm), self._seeds)

    def all_scores(self, arm: Arm, entrant: Entrant) -> Scores:
        """Like `scores`, for all the seeds that were started, however many a cell holds."""
        runs = (*self.all_seeds(arm, entrant), *self._stand_ins(arm, entrant).values())
        seeds = sorted({run.manifest.seed for run in runs})
        return self._scores(arm, entrant, arm.task.metric, seeds, max(seeds, default=0) + 1)

    def _scores(
        self, arm: Arm, entrant: Entrant, metric: Metric, seeds: Sequence[int], option: int | None
    ) -> Scores:
        runs = tuple(run for run in self.all_seeds(arm, entrant) if run.manifest.seed in seeds)
        lacking = sorted(set(seeds) - {run.manifest.seed for run in runs})
        stand_ins = self._stand_ins(arm, entrant) if lacking else {}
        cell = f"{arm.method.name} on {arm.task.name}"
        if arm.method.templates() and entrant.label:
            cell += f" with {entrant.label}"
        missing = tuple(self._missing(cell, seed, stand_ins.get(seed)) for seed in lacking)
        in_the_way = [run.id for seed, run in stand_ins.items() if seed in lacking and run.complete]
        origin: Gap | None = self._gap(arm, entrant, option, in_the_way)
        if "older" in entrant.departures or not self.labels.latest >= {*entrant.models.values()}:
            origin = None  # No command makes those now.
        return Scores(metric, runs, seeds=len(seeds), origin=origin, missing=missing, task=arm.task)

    def _missing(self, cell: str, seed: int, run: StoredRun | None) -> Missing:
        if not run:
            return Missing(cell, seed)
        if run.complete:
            return Missing(cell, seed, ELSEWHERE, f"Made with {models_label(self.labels.of(run))}.")
        return Missing(cell, seed, run.result.status, run.result.reason)

    def _gap(self, arm: Arm, entrant: Entrant, seeds: int | None, redo: Sequence[str] = ()) -> Gap:
        own = {k: v for k, v in entrant.departures.items() if k in arm.settings or k == "prompts"}
        options = run_options(entrant.specs, own, seeds, self.paths)
        return Gap(arm.task.name, arm.method.name, options, tuple(redo), self.paths.results_option)

    def all_seeds(self, arm: Arm, entrant: Entrant) -> tuple[StoredRun, ...]:
        """The entrant's runs of an arm, also those beyond the seeds of a cell."""
        group = self._group(arm, entrant)
        return tuple(group.runs) if group else ()

    def origins(self, arm: Arm) -> Iterator[tuple[StoredRun, Gap]]:
        """Yield every run of an arm, complete or not, with how today's would be made."""
        for groups in self._started[arm.key].values():
            for group in groups:
                alike = (each for each in groups if each.settings == group.settings)
                seeds = 1 + max(run.manifest.seed for each in alike for run in each.runs)
                gap = self._gap(arm, group.entrant, None if seeds == arm.seeds else seeds)
                yield from ((run, gap) for run in group.runs)

    def _group(self, arm: Arm, entrant: Entrant) -> Group | None:
        serving = _serving(self._groups[arm.key], entrant.models, entrant)
        return max(
            serving, key=lambda g: (len(g.entrant.models), len(g.entrant.departures)), default=None
        )

    def _stand_ins(self, arm: Arm, entrant: Entrant) -> dict[int, StoredRun]:
        """By seed, the runs that would be in the cell but for their status or their label."""
        own, earlier = self._group(arm, entrant), arm.method.earlier_settings()
        models = {role: self._identities.get(label, "") for role, label in entrant.models.items()}
        groups = [
            group
            for group in _serving(self._started[arm.key], models, entrant)
            if not own
            or (
                group is not own
                and group.entrant.departures == own.entrant.departures
                and setup_of(group.runs[0].manifest, earlier)
                == setup_of(own.runs[0].manifest, earlier)
            )
        ]
        return {run.manifest.seed: run for group in reversed(groups) for run in group.runs}


def _serving(
    by_cast: Mapping[Cast, list[Group]], models: Mapping[str, str], entrant: Entrant
) -> list[Group]:
    """List the groups that have the entrant's settings, and all or some of `models`."""
    roles = models.items()
    casts = (frozenset(cast) for n in range(len(roles) + 1) for cast in combinations(roles, n))
    return [group for cast in casts for group in by_cast.get(cast, ()) if group.serves(entrant)]


def _settings(run: StoredRun, arm: Arm) -> dict[str, Any]:
    """Return a run's settings, with what it did about those that its method has gained since."""
    unknown = dict.fromkeys(arm.settings)
    return {**unknown, **arm.method.earlier_settings(), **run.manifest.settings}


def _departures(run: StoredRun, arm: Arm) -> dict[str, Any]:
    settings = run.manifest.variant | _settings(run, arm)  # The former may name own prompts.
    return {key: value for key, value in settings.items() if value != arm.settings.get(key)}
