"""Labels for models, which set apart whatever may make one answer otherwise."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby

from vmlbench.store.records import Spending
from vmlbench.store.runs import StoredRun
from vmlbench.support.hashing import digest

# Every call of a run asks for these. Whether another parameter is asked for depends on the method,
# or on how the model replied, so to split a cell by it would sort runs by their outcome.
LABELLED_PARAMETERS = frozenset({"temperature", "effort"})


def identities(run: StoredRun) -> dict[str, str]:
    return {role: digest(model.identity) for role, model in run.manifest.models.items()}


class ModelLabels:
    """A model is named with its version where the complete runs hold several."""

    def __init__(self, runs: Iterable[StoredRun]) -> None:
        self._titles: dict[str, str] = {}
        self._versions: defaultdict[str, set[str]] = defaultdict(set)
        self._runs = sorted((run for run in runs if run.complete), key=_created)
        for run in self._runs:
            for role, identity in identities(run).items():
                self._titles[identity] = run.manifest.models[role].title
                if spent := run.result.spending.get(role):
                    self._versions[identity].update(spent.versions)
        self._uses = Counter(self._titles.values())

    @cached_property
    def latest(self) -> set[str]:
        """The labels that each model's newest runs have, as its next run would."""
        by_identity: dict[str, set[str]] = {}
        for _, runs in groupby(self._runs, _created):
            newer = defaultdict(set)
            for run in runs:
                for role, label in self.of(run).items():
                    newer[identities(run)[role]].add(label)
            by_identity |= newer
        return set().union(*by_identity.values())

    def of(self, run: StoredRun) -> dict[str, str]:
        """Label each role's model. Two models that their users named alike get a digest."""
        labels = {}
        for role, identity in identities(run).items():
            title = self._titles.get(identity) or run.manifest.models[role].title
            ending = f" #{identity[:6]}" if self._uses[title] > 1 else ""
            labels[role] = title + ending + self.marks(run, role)
        return labels

    def marks(self, run: StoredRun, role: str) -> str:
        """Return what follows the model's name, such as ` [temperature dropped]`."""
        own = identities(run)
        spending: list[Spending] = [
            spent for each, spent in run.result.spending.items() if own.get(each) == own[role]
        ]
        dropped = LABELLED_PARAMETERS & {name for spent in spending for name in spent.left_out}
        marks = [f"{name} dropped" for name in sorted(dropped)]
        if len(self._versions[own[role]]) > 1 and (spending or run.complete):
            versions = sorted({version for spent in spending for version in spent.versions})
            marks.insert(0, f"version {' and '.join(versions) or 'unknown'}")
        return f" [{', '.join(marks)}]" if marks else ""


def _created(run: StoredRun) -> str:
    return run.manifest.created
