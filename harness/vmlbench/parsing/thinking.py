"""Parting what a model thinks from what it answers."""

import re
from functools import lru_cache
from typing import NamedTuple

# For each family of models: what opens its thinking, and what closes it.
MARKERS = {
    "DeepSeek, Qwen, SmolLM3, GLM, MiniMax, and prompted tags": (
        r"<(?:\w+:)?(?:think|thinking|thought|scratchpad)>",
        r"</(?:\w+:)?(?:think|thinking|thought|scratchpad)>",
    ),
    "Magistral": (r"\[THINK\]", r"\[/THINK\]"),
    "Kimi": ("◁think▷", "◁/think▷"),
    "Gemma": (r"<\|channel>thought\b", r"<channel\|>"),
    "MedGemma": ("<unused94>thought", "<unused95>"),
    "Command": (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    "OpenThinker": (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    "Granite": (r"\AHere is my thought process:", "Here is my response:"),
    "Apriel": (r"\AHere are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),
    "gpt-oss": (
        r"<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?",
        r"(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final[^\n]{0,40}?<\|message\|>",
    ),
    "gpt-oss, from a server that drops special tokens": (
        r"\A(?:assistant)?analysis(?=[^\s:a-z])",
        "assistantfinal",
    ),
}
# What some of them write around the answer.
_FRAME = re.compile(
    r"<\|(?:return|end|im_end|eot_id|(?:START|END)_RESPONSE|(?:begin|end)_of_solution)\|>"
    r"|<turn\|>|<end_of_turn>|\[END FINAL RESPONSE\]"
)
_OPENING = re.compile("|".join(opening for opening, _ in MARKERS.values()))
_CLOSING = re.compile("|".join(closing for _, closing in MARKERS.values()))
_MARKER = re.compile(f"(?P<opens>{_OPENING.pattern})|{_CLOSING.pattern}")


class Split(NamedTuple):
    thinking: str
    answer: str


@lru_cache(maxsize=4)  # The gateway, the journal and the reader each split a new reply.
def split_thinking(text: str) -> Split:
    """Split a reply at its markers.

    A chat template may open the thinking, so a closing marker needs no opening one. A thought that
    is never closed takes the rest of the reply.
    """
    text = text.strip()
    thoughts: list[str] = []
    answers: list[str] = []
    position, is_open = 0, False
    for marker in _MARKER.finditer(text):
        piece, position = text[position : marker.start()], marker.end()
        if marker["opens"]:
            (thoughts if is_open else answers).append(piece)
        elif is_open or position < len(text):
            thoughts += [*answers, piece]  # All that came before was a draft.
            answers.clear()
        else:  # A stray marker that ends the reply closes nothing.
            answers.append(piece)
        is_open = bool(marker["opens"])
    (thoughts if is_open else answers).append(text[position:])
    return Split("".join(thoughts).strip(), _FRAME.sub("", "".join(answers)).strip())


def shows_thinking(text: str) -> bool:
    """Tell whether a reply, whole or cut off, holds thinking."""
    return bool(split_thinking(text).thinking)


def open_thought(prompt: str) -> str:
    """Return the marker at the end of a prompt that starts its reply inside a thought."""
    marker = re.search(rf"(?:{_OPENING.pattern})\s*\Z", prompt[-100:])
    return marker[0] if marker else ""


def without_thinking(text: str) -> str:
    return split_thinking(text).answer
