"""What a table compares, and the groups of runs that may stand for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vmlbench.store.records import models_label, settings_label
from vmlbench.store.runs import StoredRun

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
class Group:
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


def _size(name: str) -> float | None:
    if found := _SIZE.search(name.partition("@")[0].rpartition("/")[2]):
        experts, number, unit = found.groups()
        return int(experts or 1) * float(number) * {"m": 1e6, "b": 1e9, "t": 1e12}[unit.lower()]
    return None
