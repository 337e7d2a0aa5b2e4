"""Continuous batching: each step is one forward pass over the next tokens of many calls."""

from dataclasses import dataclass, field
from typing import Any

import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from vmlbench.backends.embedded import attention, kernels
from vmlbench.backends.embedded.attention import Batch, Store
from vmlbench.backends.embedded.checkpoint import ARCHITECTURES
from vmlbench.backends.embedded.drafts import Drafter
from vmlbench.backends.embedded.engine import Engine, Row
from vmlbench.backends.embedded.prompts import Codec, Patch
from vmlbench.backends.embedded.tree import PrefixTree, Span
from vmlbench.errors import ServiceError

# Not cuDNN's, which plans anew for every shape.
FUSED_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
HEADROOM = 48  # Slots that a joining call must leave free for each running one.


def can_batch(config: Any) -> bool:
    if config.model_type == "idefics3":
        config = config.text_config
    rotation = str(getattr(config, "rope_parameters", ""))
    return (
        config.model_type in ARCHITECTURES
        # These two rotate a token according to the length of the whole sequence.
        and not any(kind in rotation for kind in ("dynamic", "longrope"))
        and not getattr(config, "final_logit_softcapping", None)
        and not getattr(config, "attn_logit_softcapping", None)
        and not getattr(config, "use_bidirectional_attention", False)
    )


@dataclass
class Plan:
    """The work of one step."""

    inputs: dict[int, int | Patch] = field(default_factory=dict)  # By slot.
    spans: list[Span] = field(default_factory=list)
    drafts: dict[Row, list[int]] = field(default_factory=dict)  # For every row in the step.


class BatchingEngine(Engine):
    def __init__(self, model: Any, codec: Codec, version: str, store: Store) -> None:
        super().__init__(model, codec, version)
        self._decoder = model.get_decoder()
        self._decoder.set_attn_implementation(attention.NAME)
        self._embed = self._decoder.get_input_embeddings()
        if kernels.applies(self._embed.weight):
            kernels.pack(model)
        kernels.keep_freed_memory()
        self._store = store
        self._thread_pools = ThreadpoolController().select(user_api="openmp")
        self._tree = PrefixTree(self._store.capacity)
        self._drafter = Drafter()

    def _admit(self, row: Row) -> None:
        needed = min(row.limit, len(row.tokens) + row.request.max_tokens)
        row.limit = min(row.limit, self._store.capacity)  # Thinking gets what room is left.
        if needed > row.limit:
            raise ServiceError(
                f"The call may need {needed:,} tokens, but the cache holds "
                f"{self._store.capacity:,}. Raise the model's option `cache_gb`."
            )
        if len(row.request.messages) > 1:
            cached = self._tree.follow(row.slots, row.prompt.with_patches(row.tokens, 0))
            self._tree.release(cached)
            row.resumed = len(cached) if 2 * len(cached) > len(row.tokens) else 0
        super()._admit(row)

    def _retire(self, row: Row) -> None:
        row.slots = self._tree.release(row.slots)
        self._drafter.remember(row.tokens[len(row.prompt.tokens) - 1 :])

    def _advance(self) -> None:
        plan, costs = Plan(), self._store.costs
        # A guess costs one token's arithmetic. A right one saves a token's share of a whole pass.
        due = min(costs.most, sum(len(row.tokens) - len(row.slots) for row in self.rows))
        least_chance = 1 / (1 + costs.call + costs.weights / max(due, 1))
        for row in self.rows:
            if not self._schedule(row, plan, self._draft(row, least_chance)):
                break
        batch = self._store.batch(sorted(plan.spans, key=lambda span: span.path.tobytes()))
        vectors = self._embed_all([plan.inputs[slot] for slot in batch.slots.tolist()])
        with (
            sdpa_kernel(FUSED_ATTENTION),
            self._thread_pools.limit(limits=self._store.torch_threads),
        ):
            self._forward(plan, batch, vectors)

    def _draft(self, row: Row, least_chance: float) -> list[int]:
        is_writing = len(row.slots) >= max(len(row.prompt.tokens), len(row.tokens) - 1)
        room = min(row.limit - len(row.tokens) - 1, self._tree.room - 1)
        return (
            self._drafter.guess(row.tokens, least_chance)[:room] if is_writing and room > 0 else []
        )

    def _schedule(self, row: Row, plan: Plan, draft: list[int]) -> bool:
        """Add a row's next tokens to the plan, if there is time and room."""
        budget = self._store.costs.most - len(plan.inputs)
        if budget <= 0:
            return False
        held = len(row.slots)
        end = len(row.tokens) + len(draft) - row.request.score
        inputs = row.prompt.with_patches(row.tokens[held:] + draft, held)
        row.slots = self._tree.follow(
            row.slots, inputs[: min(end, max(held, row.cursor) + budget) - held]
        )
        known = len(row.slots)
        if not self._make_room(row, end - known + (0 if held else HEADROOM * len(plan.drafts))):
            row.slots = self._tree.release(row.slots, keep=held)
            return False
        # Logits aren't cached, so tokens from the cursor on are computed even if they are known.
        start = max(held, min(known, row.cursor))
        row.slots = self._tree.grow(
            row.slots, inputs[known - held : min(end, start + budget) - held]
        )
        slots = row.slots[start:].tolist()
        fresh = next((i for i, slot in enumerate(slots) if slot not in plan.inputs), len(slots))
        if slots := slots[fresh:]:
            start += fresh
            plan.spans.append(Span(row.slots, start))
            plan.inputs.update(zip(slots, inputs[start - held :], strict=False))
            row.computed += max(0, min(len(row.slots), len(row.prompt.tokens)) - start)
        plan.drafts[row] = draft
        return True

    def _make_room(self, row: Row, needed: int) -> bool:
        """Less urgent rows make way. They come back to whatever is left of their tokens."""
        for other in reversed(self.rows):
            if self._tree.room >= needed or other is row:
                break
            if len(other.slots):
                other.slots = self._tree.release(other.slots)
        return self._tree.room >= needed

    def _forward(self, plan: Plan, batch: Batch, vectors: Tensor) -> None:
        places = {slot: place for place, slot in enumerate(batch.slots.tolist())}
        states = self._decoder(
            inputs_embeds=vectors,
            position_ids=torch.from_numpy(batch.positions).to(self.device)[None],
            use_cache=False,
            packed=batch,
        ).last_hidden_state[0]
        wanted = {row: row.slots[row.cursor :].tolist() for row in plan.drafts}
        distinct = list({slot for slots in wanted.values() for slot in slots})
        if not distinct:
            return
        scores = self.model.get_output_embeddings()(states[[places[slot] for slot in distinct]])
        logits = dict(zip(distinct, scores, strict=True))
        for row, slots in wanted.items():
            guesses = iter(plan.drafts[row])
            for slot in slots:
                self._accept(row, logits[slot].float())
                if row.future.done() or not (
                    row.request.score or row.tokens[-1] == next(guesses, None)
                ):
                    break
            if len(row.slots) > row.cursor:
                row.slots = self._tree.release(row.slots, keep=row.cursor)

    def _embed_all(self, inputs: list[int | Patch]) -> Tensor:
        tokens = [0 if isinstance(item, Patch) else item for item in inputs]
        vectors: Tensor = self._embed(torch.tensor(tokens, device=self.device))
        for place, item in enumerate(inputs):
            if isinstance(item, Patch):
                vectors[place] = item.picture.vectors[item.place]
        return vectors[None]
