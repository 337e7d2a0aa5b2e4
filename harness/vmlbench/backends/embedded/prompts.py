"""From a conversation to tokens, and from tokens to text."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from jinja2 import TemplateError

from vmlbench.chat import Message, Request
from vmlbench.errors import ServiceError

# Put inside a control token that a message spells out. The text is tokenized apart there.
_BREAK = "\ufdd0"
# Some templates print the day or start a reasoning block. Neither is part of a request.
_TEMPLATE_SETTINGS = {"strftime_now": date(2025, 1, 1).strftime, "enable_thinking": False}


@dataclass
class Prompt:
    tokens: list[int]
    scored: int = 0  # How many of the last tokens are to be scored.


class Codec:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder.values()
        controls = [re.escape(token.content) for token in added if token.special]
        self._controls = re.compile("|".join(controls) or "(?!)")

    def encode(self, request: Request) -> Prompt:
        if not request.score:
            return Prompt(self._tokens(self._opening(request.messages), request.prefill))
        *context, answer = request.messages
        opening = self._opening(tuple(context))
        before, tokens = self._tokens(opening), self._tokens(opening, answer.text)
        # The answer's first token may swallow the end of the opening.
        while tokens[: len(before)] != before:
            before.pop()
        return Prompt(tokens, len(tokens) - len(before))

    def decode(self, tokens: list[int], start: int) -> str:
        """The text from `start` on. Some tokenizers drop the space that opens what they decode."""
        settings = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        anchor = self.tokenizer.encode("a", add_special_tokens=False)
        text: str = self.tokenizer.decode(anchor + tokens[start:], **settings)
        return text[len(self.tokenizer.decode(anchor, **settings)) :]

    def _opening(self, messages: tuple[Message, ...]) -> str:
        """The conversation up to where the model's reply begins."""
        if any(message.images for message in messages):
            raise ServiceError("This model takes no images. Choose a vision model.")
        turns = [{"role": m.role, "content": self._plain(m.text)} for m in messages]
        try:
            text: str = self.tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True, **_TEMPLATE_SETTINGS
            )
        except TemplateError as error:
            raise ServiceError(f"The model's chat template refuses the call: {error}") from error
        return text

    def _plain(self, text: str) -> str:
        return self._controls.sub(lambda found: found[0][0] + _BREAK + found[0][1:], text)

    def _tokens(self, opening: str, reply: str = "") -> list[int]:
        pieces = (opening + self._plain(reply)).split(_BREAK)
        # The template has written any BOS.
        return [
            token
            for piece in pieces
            for token in self.tokenizer.encode(piece, add_special_tokens=False, verbose=False)
        ]
