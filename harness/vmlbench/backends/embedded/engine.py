"""What the batching and the plain engine share: how a call starts, picks tokens and ends."""

import re
from abc import ABC, abstractmethod
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from vmlbench.backends.embedded.checkpoint import gist
from vmlbench.backends.embedded.futures import settle
from vmlbench.backends.embedded.prompts import Codec, Prompt
from vmlbench.backends.embedded.tree import EMPTY, Path
from vmlbench.backends.failures import SHORTER_TEXTS
from vmlbench.chat import Finish, Reply, Request, Usage
from vmlbench.errors import ContextError, ServiceError
from vmlbench.parsing.thinking import without_thinking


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
    resumed: int = 0  # Tokens of its conversation that were cached when it came.
    slots: Path = field(default_factory=EMPTY.copy)  # In the prefix tree.


class Engine(ABC):
    def __init__(self, model: Any, codec: Codec, version: str) -> None:
        self.model = model
        self.device: torch.device = model.device
        self.codec = codec
        self.version = version
        self.rows: list[Row] = []
        config = model.config.get_text_config()
        self._context: int = getattr(config, "max_position_embeddings", None) or 2**31
        ends = model.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), codec.tokenizer.eos_token_id}

    def add(self, request: Request, future: Future[Reply], room: int = 0) -> None:
        if future.done():
            return
        try:
            self._admit(self._start(request, future, room))
        except ServiceError as error:
            settle(future, error)
        except (OSError, TypeError, ValueError) as error:  # A broken image or string.
            settle(future, ServiceError(f"The model can't read the call: {gist(error)}"))

    @torch.inference_mode()
    def step(self) -> None:
        """Advance the most urgent calls."""
        self._sweep()
        if self.rows:
            # A cached conversation that waited would be evicted, and computed again at each turn.
            self.rows.sort(key=lambda row: (-row.resumed, -row.request.hints.rounds_left))
            self._advance()
            self._sweep()

    @abstractmethod
    def _advance(self) -> None: ...

    def _start(self, request: Request, future: Future[Reply], room: int) -> Row:
        prompt = self.codec.encode(request)
        length = len(prompt.tokens)
        if length + (not request.score) > self._context:
            raise ContextError(
                f"The prompt has {length:,} tokens, but the model's context holds "
                f"{self._context:,} with the reply. {SHORTER_TEXTS}"
            )
        thinks = request.room_to_reason or prompt.opened or self.codec.takes_effort
        cap = request.max_tokens + (room if thinks else 0)
        return Row(
            request,
            future,
            prompt,
            tokens=prompt.tokens.copy(),
            limit=length if request.score else min(length + cap, self._context),
            cursor=length - prompt.scored - 1,
            random=torch.Generator(self.device).manual_seed(request.seed % 2**64),
        )

    def _admit(self, row: Row) -> None:
        if row.cursor + 1 < row.limit:
            self.rows.append(row)
        else:
            self._finish(row, "stop" if row.request.score else "length")

    def _retire(self, row: Row) -> None:  # noqa: B027
        """Free what a finished or cancelled row held."""

    def _sweep(self) -> None:
        rows, self.rows = self.rows, []
        for row in rows:
            if row.future.done():
                self._retire(row)
            else:
                self.rows.append(row)

    def _accept(self, row: Row, logits: Tensor) -> None:
        """Take the float32 logits at the row's cursor."""
        request = row.request
        row.cursor += 1
        if logits[0].isnan():
            raise FloatingPointError('its numbers overflow. Set its option dtype = "float32".')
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
        stops, end = row.request.stop, row.request.hints.end
        if end and "\n" in self.codec.decode(row.tokens[-1:]):
            reply = row.request.prefill + self.codec.decode(row.tokens[len(row.prompt.tokens) :])
            if re.match(end, without_thinking(row.prompt.opened + reply)):
                return True
        if not stops:
            return False
        reach = max(len(stop.encode()) for stop in stops)  # A token holds a byte or more.
        tail = self.codec.decode(row.tokens[len(row.prompt.tokens) :][-reach:])
        return any(stop and stop in tail for stop in stops)

    def _finish(self, row: Row, finish: Finish) -> None:
        request, length = row.request, len(row.prompt.tokens)
        written = row.tokens[:-1] if row.tokens[-1] in self._ends else row.tokens
        text = self.codec.decode(written[length:])
        text = text[: min((text.find(s) for s in request.stop if s and s in text), default=None)]
        reply = Reply(
            "" if request.score else row.prompt.opened + request.prefill + text,
            finish,
            Usage(length, len(row.tokens) - length, cache_read=max(0, length - row.computed)),
            cost=0.0,
            version=self.version,
            logprob=row.logprob if request.score else None,
            left_out=("effort",) if self.codec.ignores_effort else (),
        )
        settle(row.future, reply)


def _sample(logits: Tensor, temperature: float, random: torch.Generator) -> int:
    """Gumbel-max: rounding in the logits changes the pick only in a near tie."""
    if temperature > 0:
        uniform = torch.rand(len(logits), generator=random, device=logits.device)
        logits = logits - temperature * uniform.log_().neg_().log_()
    return int((logits.numpy() if logits.is_cpu else logits).argmax())  # NumPy's is far faster.
