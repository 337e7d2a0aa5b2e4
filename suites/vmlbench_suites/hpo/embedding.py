"""The article's text features: a post is the mean of its chunks' vectors, weighted by words."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from vmlbench.errors import UsageError, needs_extra
from vmlbench.support.downloads import cache_folder, replacing
from vmlbench.support.hashing import digest

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/distiluse-base-multilingual-cased-v2"
REVISION = "bfe45d0732ca50787611c0fe107ba278c7f3f889"
CHUNK_WORDS = 85
RECIPE = (MODEL, REVISION, CHUNK_WORDS)
SHARD_POSTS = 256  # Saved together: the most work that an interruption loses.
BATCH_CHUNKS = {"cpu": 8, "gpu": 256}


def chunks(text: str) -> list[list[str]]:
    words = text.split()
    return [words[start : start + CHUNK_WORDS] for start in range(0, len(words) or 1, CHUNK_WORDS)]


class Embedder:
    @cached_property
    def model(self) -> "SentenceTransformer":
        with needs_extra("hpo"):
            import torch
            from sentence_transformers import SentenceTransformer

        try:
            try:
                model = SentenceTransformer(MODEL, revision=REVISION, local_files_only=True)
            except OSError:
                model = SentenceTransformer(MODEL, revision=REVISION)
        except OSError as error:
            raise UsageError(
                f"Can't download {MODEL}. Try again, or put ready features in --data-dir."
            ) from error
        cpu = torch.cpu.get_capabilities()
        if model.device.type == "cuda":
            return model.half()
        if model.device.type == "cpu" and (cpu.get("avx512_bf16") or cpu.get("amx_bf16")):
            return model.bfloat16()  # Elsewhere it is emulated, and slower than float32.
        return model

    def __call__(self, texts: Sequence[str]) -> tuple[NDArray[np.float16], NDArray[np.int64]]:
        """Return a vector for each text, and the tokens in each chunk beyond the model's limit."""
        posts = [chunks(text) for text in texts]
        pieces = [" ".join(chunk) for post in posts for chunk in post]
        tokens = np.array(self.model.tokenizer(pieces, verbose=False, return_length=True).length)
        order = tokens.argsort(kind="stable")  # Tokens, unlike characters, leave no padding.
        size = BATCH_CHUNKS["cpu" if self.model.device.type == "cpu" else "gpu"]
        batches: list[Any] = [
            self.model.encode([pieces[i] for i in batch], batch_size=size, show_progress_bar=False)
            for batch in np.split(order, range(size, len(order), size))
        ]
        vectors = np.vstack(batches)[order.argsort()]
        by_post = np.split(vectors, np.cumsum([len(post) for post in posts[:-1]], dtype=int))
        means = [
            np.average(rows, axis=0, weights=[len(chunk) or 1 for chunk in post])
            for rows, post in zip(by_post, posts, strict=True)
        ]
        return np.array(means, np.float16), (tokens - self.model.max_seq_length).clip(0)


def embed(texts: Sequence[str]) -> NDArray[np.float16]:
    """Embed `texts`, going on from the shards that an earlier call saved."""
    console, embedder, folder = Console(stderr=True), Embedder(), cache_folder("embeddings")
    console.print(f"Embedding {len(texts):,} posts, once, into {folder}", markup=False)
    vectors, excess = [], []
    for start in track(range(0, len(texts), SHARD_POSTS), "Embedding", console=console):
        shard = texts[start : start + SHARD_POSTS]
        path = folder / f"shard-{digest([shard, RECIPE])}.npz"
        if not path.exists():
            with replacing(path) as scratch:
                np.savez(scratch, *embedder(shard))
        with np.load(path) as stored:
            vectors.append(stored["arr_0"])
            excess.extend(stored["arr_1"])
    if cut := np.count_nonzero(excess):
        console.print(
            f"{cut:,} of {len(excess):,} chunks were longer than the model reads, and lost their "
            "ends, as in the article."
        )
    return np.vstack(vectors)
