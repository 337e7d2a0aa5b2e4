"""The settings of methods, tasks and models, as their fields declare them."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from docs.refresh.markdown import choices, document, prose, table
from docs.refresh.sources import built_in, docstring
from vmlbench import LearnerMethod, Model
from vmlbench.backends.spec import SETTINGS as MODEL_SETTINGS
from vmlbench.hpo.methods import Search
from vmlbench.methods.supervised import SupervisedMethod
from vmlbench.tabular.options import TableOptions

INTRODUCTION = """Change a setting with `--set KEY=VALUE`, or `settings={...}` in Python. A task or
a suite may have other defaults than these, as classification has five epochs.
[Methods and prompts](../settings.md) explains how the settings work together."""
MODELS = "These go in [the models file](../backends.md#the-models-file), not in `--set`."
TABLES = (
    "These overrule [what vmlbench chooses](../own-data.md#what-it-chooses) for your own table."
)
FAMILIES = {
    SupervisedMethod: "Every learning method",
    LearnerMethod: "Every method with a learner",
    Search: "Every search",
}


def page() -> str:
    registry = built_in()
    methods = sorted(registry.methods.items())
    titles = FAMILIES | {method: name for name, method in methods}
    blocks = []
    for heading, is_learning in (("Learning methods", True), ("Searches", False)):
        blocks.append(f"## {heading}")
        for method in titles:
            if issubclass(method, SupervisedMethod) == is_learning:
                blocks += _method(method, titles)
    blocks.append("## Tasks")
    for options in dict.fromkeys(task.options for task in registry.tasks.values() if task.options):
        tasks = (f"`{name}`" for name, task in registry.tasks.items() if task.options is options)
        blocks += [f"For {', '.join(tasks)}:", _table(options, options.model_fields)]
    blocks += ["## Tables", TABLES, _table(TableOptions, TableOptions.model_fields)]
    models = (name for name in Model.model_fields if name in MODEL_SETTINGS)
    return document("Settings", INTRODUCTION, *blocks, "## Models", MODELS, _table(Model, models))


def _method(method: type[BaseModel], titles: dict[Any, str]) -> Iterator[str]:
    """Describe a method by what it adds to, or changes in, the nearest one that it builds on."""
    base = next((each for each in method.__mro__[1:] if each in titles), None)
    inherited = base.model_fields if base else {}
    yield f"### {titles[method]}"
    sentences = [] if method in FAMILIES else [prose(docstring(method))]
    if base:
        title = titles[base].lower()
        sentences.append(f"It has the settings of [{title}](#{title.replace(' ', '-')}).")
    yield "\n".join(sentences)
    own = [
        name
        for name, field in method.model_fields.items()
        if name not in inherited
        or field.default != inherited[name].default
        or meaning(method, name) != meaning(base, name)
    ]
    yield _table(method, own)


def meaning(model: Any, name: str) -> str:
    """Return a field's description. One that only has a new default keeps that of its base."""
    fields = (getattr(each, "model_fields", {}).get(name) for each in model.__mro__)
    return next((field.description for field in fields if field and field.description), "")


def _table(model: type[BaseModel], names: Iterable[str]) -> str:
    def row(name: str) -> list[str]:
        field = model.model_fields[name]
        has_none = field.is_required() or field.default in (None, "", (), {})
        default = "" if has_none else json.dumps(field.default)
        text = prose(meaning(model, name)) + choices(_literals(field.annotation))
        return [f"`{name}`", default.strip('"'), text]

    return table(["Setting", "Default", "Meaning"], map(row, names))


def _literals(annotation: Any) -> Collection[Any]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [value for part in get_args(annotation) for value in _literals(part)]
