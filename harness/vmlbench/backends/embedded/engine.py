"""What the batching and the plain engine share: how a call starts, picks tokens and ends."""

from abc import ABC, abstractmethod
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vmlbench.backends.embedded.prompts import Codec, Prompt
from vmlbench.backends.embedded.worker import settle
from vmlbench.chat import Finish, Reply, Request, Usage
from vmlbench.errors import ServiceError

Indices = NDArray[np.int64]


@dataclass(eq=False)
class Row:
    """A call in progress."""

    request: Request
    future: Future[Reply]
    prompt: Prompt
    tokens: list[int]  # The prompt, then the reply so far.
    limit: int  # The length of `tokens` at which the reply is cut.
    cursor: int  # The next position whose logits are wanted.
    random: torch.Generator
    logprob: float = 0.0
    computed: int = 0  # Prompt tokens that no other call supplied.
    slots: Indices = field(default_factory=lambda: np.empty(0, np.int64))  # In the prefix tree.


class Engine(ABC):
    def __init__(self, model: Any, codec: Codec, version: str) -> None:
        self.model = model
        self.codec = codec
        self.version = version
        self.rows: list[Row] = []
        config = model.config.get_text_config()
        self.context: int = getattr(config, "max_position_embeddings", None) or 2**31
        ends = model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), codec.tokenizer.eos_token_id}

    def add(self, request: Request, future: Future[Reply]) -> None:
        if future.done():
            return
        try:
            prompt = self.codec.encode(request)
            length = len(prompt.tokens)
            self._check_length(length + (not request.score))
        except ServiceError as error:
            settle(future, error)
            return
        row = Row(
            request,
            future,
            prompt,
            tokens=prompt.tokens.copy(),
            limit=length if request.score else min(length + request.max_tokens, self.context),
            cursor=length - prompt.scored - 1,
            random=torch.Generator(self.model.device).manual_seed(request.seed % 2**63),
        )
        if row.cursor + 1 < row.limit:
            self.rows.append(row)
        else:
            self._finish(row, "stop" if request.score else "length")

    @torch.inference_mode()
    def step(self) -> None:
        """Advance the most urgent calls."""
        self.rows.sort(key=lambda row: -row.request.hints.rounds_left)
        self._advance()
        self.rows = [row for row in self.rows if not row.future.done()]

    @abstractmethod
    def _advance(self) -> None: ...

    def _check_length(self, tokens: int) -> None:
        if tokens > self.context:
            raise ServiceError(
                f"The call needs {tokens:,} tokens, but the model's context holds "
                f"{self.context:,}. Use fewer examples, or a model with a longer context."
            )

    def _accept(self, row: Row, logits: Tensor) -> None:
        """Take the float32 logits at the row's cursor."""
        request = row.request
        row.cursor += 1
        if request.score:
            row.logprob += float(logits.log_softmax(-1)[row.tokens[row.cursor]])
            if row.cursor + 1 == row.limit:
                self._finish(row, "stop")
            return
        row.tokens.append(_sample(logits, request.temperature, row.random))
        if row.tokens[-1] in self._ends or self._has_stopped(row):
            self._finish(row, "stop")
        elif len(row.tokens) == row.limit:
            self._finish(row, "length")

    def _has_stopped(self, row: Row) -> bool:
        stops = row.request.stop
        if not stops:
            return False
        reach = max(len(stop.encode()) for stop in stops)  # A token holds a byte or more.
        tail = self.codec.decode(row.tokens, max(len(row.prompt.tokens), len(row.tokens) - reach))
        return any(stop and stop in tail for stop in stops)

    def _finish(self, row: Row, finish: Finish) -> None:
        request, length = row.request, len(row.prompt.tokens)
        written = row.tokens[:-1] if row.tokens[-1] in self._ends else row.tokens
        text = self.codec.decode(written, length)
        text = text[: min((text.find(s) for s in request.stop if s and s in text), default=None)]
        reply = Reply(
            "" if request.score else request.prefill + text,
            finish,
            Usage(length, len(row.tokens) - length, cache_read=max(0, length - row.computed)),
            cost=0.0,
            version=self.version,
            logprob=row.logprob if request.score else None,
        )
        settle(row.future, reply)


def _sample(logits: Tensor, temperature: float, random: torch.Generator) -> int:
    """Gumbel-max: rounding in the logits changes the pick only in a near tie."""
    if temperature > 0:
        uniform = torch.rand(len(logits), generator=random, device=logits.device)
        logits = logits - temperature * uniform.log_().neg_().log_()
    return int(logits.cpu().numpy().argmax())
