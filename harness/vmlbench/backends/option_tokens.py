"""What a model's `options`, which are added to each request, let a service bill beyond it."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

import msgspec
from pydantic import JsonValue

from vmlbench.backends.model import Model

UNLIMITED = 131_072  # Tokens, where an option lifts the cap and the context is not given.
_CAP = re.compile(r"max_?(completion|output|new)?_?tokens|(n|num)_predict", re.IGNORECASE)
_THINKING = re.compile(
    r"(reasoning|thinking)\.max_tokens|.*(thinking|reasoning)_?budget", re.IGNORECASE
)
_COPIES = ("n", "best_of", "candidate_count", "candidateCount")


class OptionTokens(NamedTuple):
    prompt: int  # Options such as `system` and `tools` are read as part of it.
    cap: int
    thinking: int  # Some services count it on top of the cap.
    copies: int

    @classmethod
    def of(cls, model: Model) -> Self:
        cap, thinking, copies = 0, 0, 1
        for path, number in _numbers(model.options, ""):
            name = path.rpartition(".")[2]
            tokens = number if number >= 0 else model.context_tokens or UNLIMITED
            if _THINKING.fullmatch(path):
                thinking = max(thinking, tokens)
            elif _CAP.fullmatch(name):
                cap = max(cap, tokens)
            elif name in _COPIES:
                copies = max(copies, number)
        prompt = len(msgspec.json.encode(model.options)) if model.options else 0
        return cls(prompt, cap, thinking, copies)

    def widen(self, prompt: int, output: int) -> tuple[int, int]:
        return prompt + self.prompt, self.copies * (max(output, self.cap) + self.thinking)


def _numbers(options: dict[str, JsonValue], prefix: str) -> Iterator[tuple[str, int]]:
    for name, value in options.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{prefix}{name}.")
        elif found := re.fullmatch(r"(-?\d+)(\.\d*)?", str(value)):  # Servers take "9" for 9.
            yield prefix + name, int(found[1])
