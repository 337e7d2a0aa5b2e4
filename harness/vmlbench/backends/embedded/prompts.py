"""From a conversation to tokens, and from tokens to text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import torch
from jinja2 import TemplateError
from transformers import BatchFeature

from vmlbench.backends.base import CapabilityError
from vmlbench.backends.embedded.templates import thinking_settings, with_fixed_date
from vmlbench.chat import Image, Message, Request, user
from vmlbench.errors import ServiceError
from vmlbench.parsing.thinking import open_thought

# Put inside a control token that a message spells out. The text is tokenized apart there.
_BREAK = "\ufdd0"


@dataclass(frozen=True)
class Picture:
    """An image, which the model encodes only when a pass needs it."""

    png: bytes
    encode: Callable[[bytes], torch.Tensor] = field(compare=False)

    @property
    def vectors(self) -> torch.Tensor:
        return self.encode(self.png)


class Patch(NamedTuple):
    """One of the vectors that stand for an image."""

    picture: Picture
    place: int


@dataclass
class Prompt:
    tokens: list[int]
    text: str
    images: list[Image]
    patches: dict[int, Patch] = field(default_factory=dict)  # By position.
    scored: int = 0  # How many of the last tokens are to be scored.
    opened: str = ""  # The marker with which the chat template has opened a thought.

    def with_patches(self, tokens: list[int], start: int) -> list[int | Patch]:
        """What the model reads for `tokens`, which begin at position `start`."""
        return [self.patches.get(position, token) for position, token in enumerate(tokens, start)]


class Codec:
    """For a model that reads only text."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.effort: str | None = None  # With none, a model that can think is told not to.
        added = tokenizer.added_tokens_decoder.values()
        controls = [re.escape(token.content) for token in added if token.special]
        self._controls = re.compile("|".join(controls) or "(?!)")
        self._anchor = tokenizer.encode("a", add_special_tokens=False)

    @cached_property
    def takes_effort(self) -> bool:
        """An effort works through the chat template, so it must change the prompt."""
        turns = (user("Hello"),)
        return self._render(turns, self.effort) != self._render(turns, None)

    @property
    def ignores_effort(self) -> bool:
        return self.effort not in (None, "none") and not self.takes_effort

    def encode(self, request: Request) -> Prompt:
        if request.tools:
            raise CapabilityError("An hf: model takes no tool definitions.", "tools")
        context = request.messages[:-1] if request.score else request.messages
        reply = self._plain(request.messages[-1].text if request.score else request.prefill)
        images = [image for message in context for image in message.images]
        try:
            opening = self._render(context, None if request.score else self.effort)
        except TemplateError as error:
            raise ServiceError(f"The model's chat template refuses the call: {error}") from error
        if opening.endswith(":") and reply[:1].strip():
            reply = " " + reply  # As in "Assistant: Yes".
        prompt = self._tokenize(opening + reply, images)
        prompt.opened = "" if reply else open_thought(opening)
        if request.score:
            before = self._tokenize(opening, images).tokens
            # The reply's first token may swallow the end of the opening.
            while prompt.tokens[: len(before)] != before:
                before.pop()
            prompt.scored = len(prompt.tokens) - len(before)
        return prompt

    def decode(self, tokens: list[int]) -> str:
        """Decode after an anchor, since some tokenizers drop the space that opens a text.

        Special tokens stay, as some models mark their thinking with them.
        """
        text: str = self.tokenizer.decode(
            self._anchor + tokens, skip_special_tokens=False, clean_up_tokenization_spaces=False
        )
        return text.partition("a")[2]

    def model_inputs(self, prompt: Prompt) -> BatchFeature:
        tokens = torch.tensor([prompt.tokens])
        return BatchFeature({"input_ids": tokens, "attention_mask": torch.ones_like(tokens)})

    def _render(self, messages: tuple[Message, ...], effort: str | None) -> str:
        """The conversation up to where the model's reply begins."""
        if any(message.images for message in messages):
            raise CapabilityError("This model takes no images. Choose a vision model.", "images")
        turns = [{"role": m.role, "content": self._plain(m.text)} for m in messages]
        return self._apply(self.tokenizer.get_chat_template(), turns, effort)

    def _apply(self, template: str, turns: Sequence[object], effort: str | None) -> str:
        text: str = self.tokenizer.apply_chat_template(
            turns,
            chat_template=with_fixed_date(template),
            tokenize=False,
            add_generation_prompt=True,
            **thinking_settings(effort),
        )
        return text

    def _plain(self, text: str) -> str:
        return self._controls.sub(lambda found: found[0][0] + _BREAK + found[0][1:], text)

    def _tokenize(self, text: str, images: list[Image]) -> Prompt:
        # The template has written any BOS.
        pieces = self.tokenizer(text.split(_BREAK), add_special_tokens=False, verbose=False)
        return Prompt([token for piece in pieces["input_ids"] for token in piece], text, images)
