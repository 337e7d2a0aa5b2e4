"""One call at a time through transformers' own code, for architectures that can't be packed."""

from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from vmlbench.backends.embedded.engine import Engine, Row
from vmlbench.backends.embedded.prompts import Codec


class PlainEngine(Engine):
    def __init__(self, model: Any, codec: Codec, version: str) -> None:
        super().__init__(model, codec, version)
        # No penalties or cut-offs of the model's own.
        model.generation_config = GenerationConfig.from_dict(
            {"eos_token_id": model.generation_config.eos_token_id}
        )

    def _advance(self) -> None:
        row = self.rows[0]
        row.computed = len(row.tokens)
        inputs = self.codec.model_inputs(row.prompt).to(self.device, dtype=self.model.dtype)
        if row.request.score:
            for logits in self.model(**inputs, use_cache=False).logits[0, row.cursor : -1]:
                self._accept(row, logits.float())
        else:
            self._generate(row, inputs)

    def _generate(self, row: Row, inputs: Any) -> None:
        """`generate` keeps the model's state, whatever its kind. We pick the tokens."""

        def pick(_: Tensor, logits: Tensor) -> Tensor:
            self._accept(row, logits[0])
            forced = torch.full_like(logits, -torch.inf)
            forced[0, row.tokens[-1]] = 0
            return forced

        def is_over(*_: Any, **__: Any) -> Tensor:
            return torch.tensor([row.future.done()], device=self.device)

        self.model.generate(
            **inputs,
            max_new_tokens=row.limit - len(row.tokens),
            logits_processor=[pick],
            stopping_criteria=[is_over],
        )
