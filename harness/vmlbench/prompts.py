"""Prompt templates: where they are found, and how they become messages."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from vmlbench.chat import Image, user
from vmlbench.errors import UsageError, unknown
from vmlbench.support.small_files import read_small_file

if TYPE_CHECKING:
    from jinja2 import Template

BASE_SET = "en"  # It supplies the templates that another set leaves out.
_IMAGE_MARK = uuid4().hex  # No text of a user or a model can hold it.


@dataclass(frozen=True)
class PromptFolder:
    """A folder of templates, each at `SET/NAME.j2`, or `SET/NAME.KIND.j2` for a kind of answer."""

    path: Path


class PromptLibrary:
    def __init__(self, folders: Iterable[PromptFolder], own_folder: Path | None = None) -> None:
        self._built_in = {
            f"{path.parent.name}/{path.stem}": _read(path)
            for folder in folders
            for path in folder.path.glob("*/*.j2")
        }
        self._own = self._read_own(own_folder) if own_folder else {}

    def _read_own(self, folder: Path) -> dict[str, str]:
        own = {path.stem: _read(path) for path in folder.glob("*.j2")}
        if not own:
            raise UsageError(f"{folder} holds no template. Name each NAME.j2, as in learner.j2.")
        names = {key.partition("/")[2] for key in self._built_in}
        for name, source in own.items():
            if name.removesuffix(".text") not in names:
                raise unknown("prompt template", name, names)
            _compile(name, source)
        return own

    def own(self, keys: Iterable[str], kind: str = "") -> dict[str, str]:
        """Return the user's templates among `keys`, by name."""
        names = (key.partition("/")[2] for key in keys)
        found = {name: _for_kind(self._own, name, kind) for name in names}
        return {name: source for name, source in found.items() if source is not None}

    def sources(self, keys: list[str], kind: str = "") -> dict[str, str]:
        """Return the text of each `set/name` in `keys`, by name, for a kind of answer."""
        sets = {key.partition("/")[0] for key in self._built_in}
        sources = {}
        for key in keys:
            prompt_set, _, name = key.partition("/")
            if prompt_set not in sets:
                raise unknown("prompt set", prompt_set, sets)
            base = f"{BASE_SET}/{name}"
            found = (_for_kind(self._built_in, each, kind) for each in (key, base))
            sources[name] = next(filter(None, found), None) or self._built_in[base]
        return sources | self.own(keys, kind)


def _for_kind(templates: Mapping[str, str], key: str, kind: str) -> str | None:
    return templates.get(f"{key}.{kind}", templates.get(key))


def render(sources: Mapping[str, str], name: str, **values: Any) -> tuple[str | Image, ...]:
    """Fill in a template. An `Image` among the values becomes a part of its own."""
    from jinja2 import TemplateError

    try:
        text = _compile(name, sources[name]).render(values)
    except TemplateError as error:
        raise UsageError(
            f"The template {name}.j2 failed: {error}. It can use {', '.join(sorted(values))}."
        ) from None
    pieces = enumerate(text.split(_IMAGE_MARK))
    return tuple(Image(b64decode(piece)) if n % 2 else piece for n, piece in pieces if piece)


def render_file(path: Path, **values: Any) -> str:
    """Fill in a template of no prompt set, whose text becomes a setting or the data of a run."""
    return user(*render({path.stem: _read(path)}, path.stem, **values)).text.strip()


def _read(path: Path) -> str:
    try:
        return read_small_file(path)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


@cache
def _compile(name: str, source: str) -> "Template":
    from jinja2 import StrictUndefined, TemplateSyntaxError
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    # Sandboxed, since `verify` renders the templates that come with other people's results.
    environment = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_mark_image
    )
    try:
        template = environment.from_string(source)
    except TemplateSyntaxError as error:
        raise UsageError(f"{name}.j2, line {error.lineno}: {error.message}") from None
    template.globals = dict(template.globals)  # Each rendering copies them, which a chain slows.
    return template


def _mark_image(value: object) -> object:
    if isinstance(value, Image):
        return f"{_IMAGE_MARK}{b64encode(value.png).decode()}{_IMAGE_MARK}"
    return value
