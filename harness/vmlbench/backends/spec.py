"""From what the user types, and their models file, to backends."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vmlbench.backends.base import Backend, BackendKind
from vmlbench.backends.model import Model
from vmlbench.errors import UsageError, unknown
from vmlbench.support.small_files import read_small_file, read_toml
from vmlbench.support.validation import validated

SETTINGS = Model.model_fields.keys() - {"backend", "name", "url", "full_url", "alias"}
_FORM = "A model is written backend:NAME or backend:NAME@http://host:8000/v1."


def resolve_backends(
    specs: Iterable[str], kinds: Mapping[str, BackendKind], models_file: Path | None
) -> dict[str, Backend]:
    """Return a backend for each spec. Two spellings of one model get the same backend."""
    described = read_models(models_file, kinds) if models_file else {}
    by_name: dict[str, Backend] = {}
    backends = {}
    for spec in specs:
        model = _find(spec.strip(), described, kinds)
        if model.spec not in by_name:
            by_name[model.spec] = kinds[model.backend].create(model)
        backends[spec] = by_name[model.spec]
    return backends


def _find(spec: str, described: Mapping[str, Model], kinds: Mapping[str, BackendKind]) -> Model:
    if spec in described:
        return described[spec]
    if ":" not in spec and described:
        raise UsageError(f"{unknown('model', spec.partition('@')[0], described)} {_FORM}")
    typed = _parse(spec, {}, kinds)
    model = described.get(typed.spec, typed)
    return model.model_copy(update={"full_url": typed.full_url}) if typed.has_login else model


def _parse(spec: str, settings: dict[str, Any], kinds: Mapping[str, BackendKind]) -> Model:
    head, *url = re.split(r"@(?=https?://)", spec, maxsplit=1, flags=re.IGNORECASE)
    backend, colon, name = head.partition(":")
    shown = re.split(r"@|://", head)[0]  # What follows may hold a password.
    if not colon:
        guess = "hf" if "/" in shown else "anthropic" if "claude" in shown else "openai"
        hint = f" Did you mean '{guess}:{shown}'?" if shown else ""
        raise UsageError(f"The model {shown!r} names no backend.{hint} {_FORM}")
    if backend.lower() not in kinds:
        raise UsageError(f"{unknown('backend', shown.partition(':')[0], kinds)} {_FORM}")
    if not name.strip() or "://" in name or ("@" in name and not url):
        raise UsageError(f"Can't read the model {shown!r}. {_FORM}")
    fields = {"backend": backend.lower(), "name": name.strip(), "url": url[0] if url else None}
    try:
        return validated(Model, {**fields, **settings}, "setting")
    except UsageError as error:
        raise UsageError(f"Model {shown!r}: {error}") from None


def read_models(path: Path, kinds: Mapping[str, BackendKind]) -> dict[str, Model]:
    try:
        tables = read_toml(read_small_file(path))
        models = [_describe(title, table, kinds) for title, table in tables.items()]
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    described = {model.spec: model for model in models}
    for model in models:
        if described[model.spec] is not model:
            raise UsageError(f"{path} describes {model.spec} twice.")
    return described


def _describe(title: str, table: object, kinds: Mapping[str, BackendKind]) -> Model:
    if not isinstance(table, dict) or (":" not in title and "spec" not in table):
        raise UsageError(
            f"{title.partition('@')[0]!r} is not a model. Start each model with a line such as "
            '["openai:gpt-6-luna"], or with [a-name] and then spec = "openai:gpt-6-luna".'
        )
    if ":" in title and "spec" in table:
        raise UsageError("A table with a spec setting needs a plain name, with no colon.")
    settings = {name.lower().replace("-", "_"): value for name, value in table.items()}
    spec = settings.pop("spec", None)
    for name in settings:
        if name in ("key", "api_key"):
            raise UsageError(
                "Keep keys out of this file: name the variable that holds one in key_env."
            )
        if name not in SETTINGS:
            raise unknown("setting", name, {*SETTINGS, "spec"})
    if spec is None:
        return _parse(title, settings, kinds)
    return _parse(str(spec), {**settings, "alias": title}, kinds)
