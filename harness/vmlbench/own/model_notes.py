"""Names and prices of models. They change no reply, so the latest hold for finished runs too."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Self

from msgspec import structs

from vmlbench.analysis.gaps import Paths, shown
from vmlbench.backends.model import Model
from vmlbench.backends.prices import FREE, Price
from vmlbench.backends.spec import read_models
from vmlbench.chat import Record
from vmlbench.own.stored import OwnFolder, own_files
from vmlbench.registry import Registry
from vmlbench.store.files import write_json
from vmlbench.store.records import ModelRecord, Spending
from vmlbench.store.runs import StoredRun
from vmlbench.support.hashing import digest

_FROM_BACKEND = ("revision", "precision")  # Parts of an identity that no models file holds.


class _Note(Record, frozen=True):
    """What a models file says of one model."""

    model: str  # The digest of its identity, but for what its backend adds.
    spec: str
    file: str
    label: str = ""
    price: dict[str, float] = {}  # noqa: RUF012

    @classmethod
    def of(cls, model: Model, file: Path) -> Self:
        label = model.display_name or model.alias or ""
        price = model.price.model_dump(exclude_none=True) if model.price else {}
        return cls(digest(model.identity), model.spec, shown(file), label, price)


def keep_model_notes(paths: Paths, models: Iterable[Model]) -> None:
    """Store what `run` was told, so that a later report says the same without being told."""
    if file := paths.models_file:
        stored = _stored(paths.results)
        for key, note in _by_model(_Note.of(model, file) for model in models).items():
            if note != stored.get(key):
                write_json(OwnFolder(paths.results).folder / "models" / f"{key}.json", note)


def _stored(results: Path) -> dict[str, _Note]:
    return _by_model(note for _, note in own_files(results, "models/*.json", _Note))


def _by_model(notes: Iterable[_Note]) -> dict[str, _Note]:
    return {note.model: note for note in notes}


def with_model_notes(runs: Iterable[StoredRun], paths: Paths) -> tuple[list[StoredRun], Paths]:
    """Apply the stored notes, then those of the models file. Tell where each model is described."""
    stored, given = _stored(paths.results), []
    if file := paths.models_file:
        models = read_models(file, Registry.installed().backends).values()
        given = [_Note.of(model, file) for model in models]
    by_model, by_spec = _by_model(given), {note.spec: note for note in given}
    noted, files = [], {}
    for run in runs:
        for role, model in run.manifest.models.items():
            key = digest({k: v for k, v in model.identity.items() if k not in _FROM_BACKEND})
            found = stored.get(key), by_model.get(key) or by_spec.get(model.spec)
            if notes := [note for note in found if note]:
                run, files[model.spec] = _applied(run, role, notes), Path(notes[-1].file)
        noted.append(run)
    return noted, replace(paths, models_files=files)


def _applied(run: StoredRun, role: str, notes: list[_Note]) -> StoredRun:
    model, spending = run.manifest.models[role], run.result.spending
    label = next((note.label for note in reversed(notes) if note.label), model.label)
    price = next((note.price for note in reversed(notes) if note.price), {})
    if price and role in spending:
        spending = spending | {role: _priced(spending[role], model, price)}
    models = run.manifest.models | {role: structs.replace(model, label=label)}
    manifest = structs.replace(run.manifest, models=models)
    return StoredRun(run.folder, manifest, structs.replace(run.result, spending=spending))


def _priced(spent: Spending, model: ModelRecord, rates: dict[str, float]) -> Spending:
    """A run that had this price keeps its cost, which may be the service's own figure."""
    price = Price.model_validate(rates)
    if (rates == model.price and spent.cost is not None) or not (spent.has_counts or price == FREE):
        return spent
    cost = price.cost(spent.billed)
    lost = structs.replace(spent.lost, cost=cost - price.cost(spent.usage))
    return structs.replace(spent, cost=cost, lost=lost)
