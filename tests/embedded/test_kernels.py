import pytest
import torch

from vmlbench.backends.embedded import kernels, masked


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
