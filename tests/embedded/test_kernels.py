from types import SimpleNamespace

import numpy as np
import pytest
import torch

from vmlbench.backends.embedded import kernels, masked, paged
from vmlbench.backends.embedded.tree import Span


@pytest.mark.parametrize("queries", [1, 3, 9])
def test_the_cpus_attention_is_torchs_for_few_queries_and_for_many(queries):
    random = torch.Generator().manual_seed(0)
    cache, query = (torch.randn(shape, generator=random) for shape in [(400, 16), (2, queries, 16)])
    rows = torch.randperm(400, generator=random)[:128]
    mask = torch.where(torch.rand(queries, 32, generator=random) < 0.7, 0, -torch.inf)
    ours, theirs = (
        attend(query, cache, rows, torch.empty(128, 16), mask, 0.25)
        for attend in (kernels.attend, masked.attend)
    )
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("seed", range(12))
def test_attention_in_place_is_torchs_on_any_tree_and_any_number_of_threads(seed, monkeypatch):
    monkeypatch.setattr(paged, "PRODUCTS_FOR_A_THREAD", 1)
    draw = np.random.default_rng(seed)
    heads, repeats, width = (int(draw.choice(each)) for each in ([1, 3], [1, 2, 7], [6, 64, 80]))
    config = SimpleNamespace(
        model_type="llama", num_key_value_heads=heads, num_hidden_layers=1, head_dim=width
    )
    ours = paged.PagedStore(config, 400 * heads * width * 4)
    theirs = masked.MaskedStore(config, 400 * heads * width * 8, torch.empty(0))
    ours.threads = 1 + seed % 4
    torch.manual_seed(seed)
    theirs.layers[0].copy_(ours.layers[0].normal_())
    trunk, *branches = np.split(draw.permutation(400), 4)
    paths = [np.r_[trunk[: draw.integers(50)], each[: draw.integers(1, 99)]] for each in branches]
    paths.sort(key=np.ndarray.tobytes)
    spans = [Span(path, int(draw.integers(len(path)))) for path in paths]
    query = torch.randn(heads * repeats, sum(len(path) - start for path, start in spans), width)
    for scale, window in [(0.1, None), (30, None), (0.3, 5)]:
        results = [
            store.batch(spans).attend(store.layers[0], query, scale, window)
            for store in (ours, theirs)
        ]
        torch.testing.assert_close(*results, atol=2e-3, rtol=0)
