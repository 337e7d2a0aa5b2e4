"""The templates of this package. Their text becomes a setting or the data of a run."""

from pathlib import Path
from typing import Any

from vmlbench.chat import user
from vmlbench.prompts import render


def worded(name: str, **values: Any) -> str:
    source = (Path(__file__).with_name("templates") / f"{name}.j2").read_text(encoding="utf-8")
    return user(*render({name: source}, name, **values)).text.strip()
