"""The public names, with their signatures as the source writes them and their docstrings."""

import ast
import inspect
from collections.abc import Iterator
from importlib import import_module
from itertools import takewhile
from textwrap import dedent
from typing import Any

import docstring_parser

import vmlbench
from docs.refresh.markdown import document, prose, table
from docs.refresh.sources import docstring

INTRODUCTION = "Import each of these from `vmlbench`."
# A name goes in the first section that lists its module, or a package of it.
SECTIONS = {
    "Commands": ["api"],
    "Runners and events": ["runner", "events"],
    "Estimators and samplers": ["integrations"],
    "Tasks and suites": ["task", "learning", "suite", "own", "prompts"],
    "Methods": ["method", "methods", "context", "store", "hpo"],
    "Backends": ["backends", "chat"],
    "Errors": ["errors"],
}


def page() -> str:
    names = {title: [] for title in SECTIONS}
    for name, module in vmlbench._public_modules().items():
        [title] = [title for title, parts in SECTIONS.items() if module.split(".")[1] in parts]
        names[title].append(name)
    rows = (
        [f"[{title}](#{title.lower().replace(' ', '-')})", ", ".join(f"`{n}`" for n in its)]
        for title, its in names.items()
    )
    blocks = [INTRODUCTION, table(["Section", "Names"], rows)]
    for title, its in names.items():
        blocks += [f"## {title}", *(block for name in its for block in _entry(name))]
    return document("Python API", *blocks)


def _entry(name: str) -> Iterator[str]:
    thing = getattr(vmlbench, name)
    yield f"### {name}"
    if inspect.isclass(thing):
        yield from _class(thing)
    elif inspect.isfunction(thing):
        lines, node = _source(thing)
        yield _code(_head(lines, node))
        yield from _docstring(inspect.getdoc(thing))
    else:
        module = inspect.getsource(import_module(vmlbench._public_modules()[name]))
        assignments = (node for node in ast.parse(module).body if isinstance(node, ast.Assign))
        [node] = (node for node in assignments if ast.unparse(node.targets[0]) == name)
        yield _code(ast.get_source_segment(module, node))


def _class(kind: type) -> Iterator[str]:
    """Show a class with its members, and those of its bases that have no entry of their own."""
    lines, node = _source(kind)
    has_settings = issubclass(kind, vmlbench.Method | vmlbench.Model)
    fields = [] if has_settings else list(_fields(lines, node))
    yield _code("\n".join([_head(lines, node) + (":" if fields else ""), *fields]))
    yield from _docstring(docstring(kind))
    if has_settings and kind is not vmlbench.Method:
        anchor = "models" if kind is vmlbench.Model else getattr(kind, "name", "learning-methods")
        yield f"Its keywords are [its settings](settings.md#{anchor})."
    if not (has_settings and hasattr(kind, "name")):
        members = {each.name: each for owner in _owners(kind) for each in _members(owner)}
        yield table(["Member", "Job"], map(_member, members.values()))


def _owners(kind: type) -> Iterator[type]:
    for base in kind.__bases__:
        if base.__module__.startswith("vmlbench") and base.__name__ not in dir(vmlbench):
            yield from _owners(base)
    yield kind


def _members(kind: type) -> Iterator[Any]:
    for node in _source(kind)[1].body:
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if is_function and not node.name.startswith("_") and ast.get_docstring(node):
            yield node


def _member(node: Any) -> list[str]:
    usage = f"await {node.name}" if isinstance(node, ast.AsyncFunctionDef) else node.name
    if not any(ast.unparse(each).endswith("property") for each in node.decorator_list):
        names = [each.arg for each in node.args.args if each.arg not in ("self", "cls")]
        names += [f"*{node.args.vararg.arg}"] if node.args.vararg else []
        usage += f"({', '.join([*names, *(f'{each.arg}=' for each in node.args.kwonlyargs)])})"
    return [f"`{usage}`", prose(ast.get_docstring(node))]


def _fields(lines: list[str], kind: Any) -> Iterator[str]:
    """Give each field's lines with its comments, and the signature of any `__init__`."""
    for node in kind.body:
        if isinstance(node, ast.AnnAssign) and (node.target.id == "_" or node.target.id[0] != "_"):
            above = reversed(lines[: node.lineno - 1])
            yield from reversed([*takewhile(lambda line: line.lstrip().startswith("#"), above)])
            yield from lines[node.lineno - 1 : node.end_lineno]
        elif isinstance(node, ast.FunctionDef) and node.name == "__init__":
            yield _head(lines, node)


def _source(thing: Any) -> tuple[list[str], Any]:
    source = dedent(inspect.getsource(thing))
    return source.splitlines(), ast.parse(source).body[0]


def _head(lines: list[str], node: Any) -> str:
    """Return a definition up to its colon."""
    rest = [line.partition("  #")[0] for line in lines[node.lineno - 1 :]]
    last = next(number for number, line in enumerate(rest) if line.endswith(":"))
    return "\n".join(rest[: last + 1]).removesuffix(":")


def _docstring(text: str | None) -> Iterator[str]:
    parsed = docstring_parser.parse(text)
    yield prose(parsed.description).strip()
    rows = ([f"`{each.arg_name}`", prose(each.description)] for each in parsed.params)
    yield table(["Argument", "Meaning"], rows)


def _code(source: str | None) -> str:
    return f"```py\n{source}\n```"
