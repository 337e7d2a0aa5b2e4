"""Sorting runs into rounds, in each of which all methods had the same terms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from vmlbench.analysis.board import Board, Entrant
from vmlbench.analysis.scores import Scores
from vmlbench.methods.contestants import CONTROLS
from vmlbench.reporting.layout import Entry
from vmlbench.store.records import Manifest, settings_label
from vmlbench_suites.induction.arms import METHODS
from vmlbench_suites.induction.contestant import Contestant
from vmlbench_suites.induction.terms import BUDGETS, SHARED, Terms

LABELS = {method.name: label for label, method in METHODS.items()}
USUAL = {method.name: method.model_dump(mode="json") for method in METHODS.values()}
CONTROL_NAMES = {method.name for method in CONTROLS.values()}
UNTRAINED = ("untrained", "gold", "echo")  # They see no training example.


@dataclass(frozen=True)
class Round:
    terms: Terms
    contestants: Sequence[Contestant]
    tasks: Sequence[str]  # Those that any of them has run.

    def find(self, method: str) -> Contestant | None:
        """The plainest of a method's contestants that has runs."""
        own = (each for each in self.contestants if each.method == method and each.tasks)
        return min(own, key=lambda each: len(each.label), default=None)

    @cached_property
    def common_tasks(self) -> list[str]:
        """The tasks of the means: those that the suite's optimizers here have all run."""
        own = [self.find(c.method) for c in self.contestants if c.is_optimizer]
        done = [each.tasks for each in own if each and each.method in LABELS]
        return [task for task in self.tasks if all(task in its for its in done)] or [*self.tasks]


@dataclass(frozen=True)
class _Found:
    """The runs of one method with one set of settings on one task."""

    terms: Terms
    entrant: Entrant
    scores: Scores

    @property
    def manifest(self) -> Manifest:
        return self.scores.runs[0].manifest

    def own_settings(self, *, with_version: bool) -> dict[str, Any]:
        """What sets it apart from other runs of its method in a round."""
        manifest, older = self.manifest, self.entrant.departures.get("older", "")
        own = dict(manifest.variant)
        if usual := USUAL.get(manifest.method):
            own = {k: v for k, v in (own | manifest.settings).items() if v != usual.get(k)}
        shared = {*SHARED} if manifest.method in UNTRAINED else {*self.terms.learner, *BUDGETS}
        own = {key: value for key, value in own.items() if key not in shared}
        if older and not (with_version and older.startswith("version")):
            own["older"] = older
        return own | ({"version": manifest.version} if with_version else {})


def rounds(board: Board, entries: Sequence[Entry]) -> Iterator[Round]:
    """Users' methods join those of `entries`, unless some of the suite's own are left out."""
    tasks = list(dict.fromkeys(entry.arm.task.name for entry in entries))
    methods = {entry.arm.method.name for entry in entries}
    found = [*_found(board, tasks)]
    if not methods >= LABELS.keys():
        found = [each for each in found if each.manifest.method in methods]
    distinct = {repr(each.terms): each for each in found}.values()
    for first in sorted(distinct, key=lambda each: each.terms.title):
        if any(first.terms.fits(other.terms) for other in distinct if other is not first):
            continue
        own = [each for each in found if each.terms.fits(first.terms)]
        # A control that several rounds share brings no task to one that has a budget.
        ran = {each.manifest.task for each in own if each.terms.budget == first.terms.budget}
        wanted = [entry for entry in entries if entry.arm.task.name in ran]
        contestants = _contestants(board, first, own, wanted)
        yield Round(first.terms, contestants, [task for task in tasks if task in ran])


def _found(board: Board, tasks: Sequence[str]) -> Iterator[_Found]:
    for arm in {arm.key: arm for arm in board.arms if arm.task.name in tasks}.values():
        for entrant in board.entrants([arm]):
            if (scores := board.scores(arm, entrant)).runs:
                settings = {**arm.method.earlier_settings(), **scores.runs[0].manifest.settings}
                if arm.method.name not in LABELS:  # It may be in a script, which no command runs.
                    scores = replace(scores, origin=None)
                yield _Found(Terms.of(entrant.models, settings), entrant, scores)


def _contestants(
    board: Board, first: _Found, found: Sequence[_Found], entries: Sequence[Entry]
) -> list[Contestant]:
    """The optimizers come first, and of each kind the suite's own."""
    rows: defaultdict[tuple[str, str, bool], dict[str, Scores]] = defaultdict(dict)
    for entry in entries:
        if (name := entry.arm.method.name) in LABELS:
            row = rows[LABELS[name], name, name not in CONTROL_NAMES]
            row[entry.arm.task.name] = _absent(board, first, entry)
    versions = defaultdict(set)
    for each in found:
        versions[each.manifest.method].add(each.manifest.version)
    for each in found:
        name, has_budget = each.manifest.method, bool(each.terms.budget)
        own = settings_label(each.own_settings(with_version=len(versions[name]) > 1))
        label = LABELS.get(name, name) + (f" [{own}]" if own else "")
        if not has_budget and name not in CONTROL_NAMES:
            label += " with no budget"
        rows[label, name, has_budget and name not in CONTROL_NAMES][each.manifest.task] = (
            each.scores
        )
    every = (Contestant(*key, scores) for key, scores in rows.items())
    order = [*LABELS, *sorted(versions)]
    shown = [each for each in every if each.tasks or each.method not in versions]
    return sorted(shown, key=lambda c: (not c.is_optimizer, order.index(c.method), c.label))


def _absent(board: Board, first: _Found, entry: Entry) -> Scores:
    """No runs, but why they are missing and how to make them."""
    settings = entry.arm.settings
    keys = settings.keys() - (() if settings.get("budget_tokens") else BUDGETS)
    departures = {key: value for key, value in first.terms.departures.items() if key in keys}
    return replace(board.scores(entry.arm, replace(first.entrant, departures=departures)), runs=())
