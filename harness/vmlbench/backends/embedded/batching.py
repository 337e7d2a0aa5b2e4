"""Continuous batching: each step is one forward pass over the next tokens of many calls."""

from typing import Any

import torch
from torch import Tensor

from vmlbench.backends.embedded import attention
from vmlbench.backends.embedded.attention import Batch, Span, Store
from vmlbench.backends.embedded.engine import Engine, Row
from vmlbench.backends.embedded.kernels import speed_up
from vmlbench.backends.embedded.prompts import Codec
from vmlbench.backends.embedded.tree import PrefixTree
from vmlbench.errors import ServiceError

# Tokens meet only in plain softmax attention, and the logits are one linear map of the last state.
# The tests compare each of these with transformers' own forward pass.
ARCHITECTURES = ("llama", "mistral", "qwen2", "qwen3", "gemma3_text", "olmo2", "phi3", "smollm3")
HEADROOM = 48  # Slots kept free for each running call when another asks to join.


def can_batch(config: Any) -> bool:
    rotations = str(getattr(config, "rope_parameters", ""))
    return (
        config.model_type in ARCHITECTURES
        # These two rotate a token by the length of the whole sequence.
        and not any(kind in rotations for kind in ("dynamic", "longrope"))
        and not getattr(config, "final_logit_softcapping", None)
        and not getattr(config, "use_bidirectional_attention", False)
    )


class BatchingEngine(Engine):
    def __init__(self, model: Any, codec: Codec, version: str, cache_bytes: float) -> None:
        super().__init__(model, codec, version)
        self._decoder = model.get_decoder()
        self._decoder.set_attn_implementation(attention.NAME)
        speed_up(model)
        self._embed = self._decoder.get_input_embeddings()
        self._store = Store(self._decoder.config, cache_bytes, like=self._embed.weight)
        self._tree = PrefixTree(self._store.capacity)
        self._step_tokens = 512 if model.device.type == "cpu" else 2048

    def _check_length(self, tokens: int) -> None:
        super()._check_length(tokens)
        if tokens > self._store.capacity:
            raise ServiceError(
                f"The call needs {tokens:,} tokens, but the cache holds "
                f"{self._store.capacity:,}. Raise the model's option `cache_gb`."
            )

    def _advance(self) -> None:
        tokens: dict[int, int] = {}  # By slot, for all that this step computes.
        spans: list[Span] = []
        planned: list[Row] = []
        for row in self.rows:
            if row.future.done():
                self._release(row)
        for row in self.rows:
            if row.future.done():
                continue
            budget = self._step_tokens - len(tokens)
            if budget <= 0 or not self._extend(row, budget, planned):
                break
            start = self._first_to_compute(row, tokens)
            if start < len(row.slots):
                spans.append(Span(row.slots, start))
                tokens.update(zip(row.slots[start:].tolist(), row.tokens[start:], strict=False))
                row.computed += max(0, min(len(row.slots), len(row.prompt.tokens)) - start)
            planned.append(row)
        if spans:
            self._forward(Batch(self._store, spans), tokens, planned)

    def _extend(self, row: Row, budget: int, planned: list[Row]) -> bool:
        """Give a row the slots for its next tokens, if there is room."""
        tree, joining = self._tree, not len(row.slots)
        end = len(row.tokens) - row.request.score
        row.slots = tree.follow(
            row.slots, row.tokens[len(row.slots) : min(end, row.cursor + budget)]
        )
        self._known = len(row.slots)
        needed = end - len(row.slots) + joining * HEADROOM * len(planned)
        # Less urgent rows make way. They come back to whatever is left of their tokens.
        waiting = self.rows[self.rows.index(row) + 1 :]
        while tree.room < needed and waiting:
            self._release(waiting.pop())
        if tree.room < needed:
            if joining:
                self._release(row)
            if not planned:
                self._release(row)
                self._finish(row, "length")
            return False
        stop = min(end, min(len(row.slots), row.cursor) + budget)
        row.slots = tree.grow(row.slots, row.tokens[len(row.slots) : stop])
        return True

    def _first_to_compute(self, row: Row, tokens: dict[int, int]) -> int:
        start = min(self._known, row.cursor)
        while start < len(row.slots) and row.slots[start] in tokens:
            start += 1
        return start

    def _forward(self, batch: Batch, tokens: dict[int, int], rows: list[Row]) -> None:
        device = self.model.device
        slots = batch.slots.tolist()
        ids = torch.tensor([tokens[slot] for slot in slots], device=device)
        states: Tensor = self._decoder(
            inputs_embeds=self._embed(ids)[None],
            position_ids=torch.from_numpy(batch.positions).to(device)[None],
            use_cache=False,
            packed=batch,
        ).last_hidden_state[0]
        place = {slot: index for index, slot in enumerate(slots)}
        wanted = [(row, place[slot]) for row in rows for slot in row.slots[row.cursor :].tolist()]
        if wanted:
            logits = self.model.get_output_embeddings()(states[[index for _, index in wanted]])
            for (row, _), scores in zip(wanted, logits, strict=True):
                self._accept(row, scores.float())
        for row in self.rows:
            if row.future.done():
                self._release(row)

    def _release(self, row: Row) -> None:
        self._tree.release(row.slots)
        row.slots = row.slots[:0]
