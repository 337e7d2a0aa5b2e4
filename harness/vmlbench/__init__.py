"""A benchmark harness and reproducibility suite for LLMs as learners and optimizers.

`__init__.pyi` lists the public names. Each is imported on first use, so that the command line
starts at once.
"""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path


@cache
def _public_modules() -> dict[str, str]:
    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
    imports = (line for line in stub.body if isinstance(line, ast.ImportFrom))
    return {alias.name: str(line.module) for line in imports for alias in line.names}


def __getattr__(name: str) -> object:
    if name not in _public_modules():
        raise AttributeError(f"module 'vmlbench' has no attribute {name!r}")
    return getattr(import_module(_public_modules()[name]), name)


def __dir__() -> list[str]:
    return list(_public_modules())
